package dev.troupe.it.kubernetes;

import static dev.troupe.it.kubernetes.ApiServer.yaml;
import static dev.troupe.testkit.TestCluster.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Stands in for the scheduler and the kubelet of one machine, which has no labels and only the image {@code troupe}. Each
 * pod gets a loopback address of its own, and runs in a {@link Sandbox}.
 */
final class Kubelet implements AutoCloseable {
    private final ApiServer api;
    private final Path folder;

    /** Chosen at random, as pods have fixed ports, and another run of these tests may share the machine. */
    private final String subnet = "127.0." + ThreadLocalRandom.current().nextInt(1, 255) + ".";

    private final Set<String> seen = new HashSet<>();
    private final Map<String, Process> processes = new ConcurrentHashMap<>();
    private final Map<String, Long> killTimes = new ConcurrentHashMap<>();
    private final Map<String, Path> logs = new ConcurrentHashMap<>();
    private final List<Sandbox> sandboxes = new CopyOnWriteArrayList<>();
    private final Map<String, String> hosts = new HashMap<>(Map.of("localhost", "127.0.0.1"));
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> loop;

    Kubelet(ApiServer api, Path folder) throws IOException {
        this.api = api;
        this.folder = Files.createDirectories(folder);
        loop = thread.scheduleWithFixedDelay(this::look, 0, 200, TimeUnit.MILLISECONDS);
    }

    private void look() {
        Set<String> present = new HashSet<>();
        for (JsonNode pod : api.get("pods?fieldSelector=spec.schedulerName%3Ddefault-scheduler")
                .get("items")) {
            String uid = pod.at("/metadata/uid").asText();
            present.add(uid);
            Process process = processes.get(uid);
            if (pod.get("metadata").has("deletionTimestamp")) {
                terminate(pod, uid, process);
            } else if (seen.add(uid)) {
                admit(pod, uid);
            } else if (process != null && !process.isAlive()) {
                int code = processes.remove(uid).exitValue();
                report(pod, code == 0 ? "Succeeded" : "Failed", Map.of("terminated", Map.of("exitCode", code)));
            }
        }
        processes.forEach((uid, process) -> {
            if (!present.contains(uid)) {
                kill(processes.remove(uid));
            }
        });
    }

    private void admit(JsonNode pod, String uid) {
        if (pod.get("spec").has("nodeSelector")) {
            patch(pod, yaml("""
                    conditions:
                      - type: PodScheduled
                        status: "False"
                        reason: Unschedulable
                        message: "0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector."
                    """));
            return;
        }
        api.attempt(
                "POST",
                path(pod) + "/binding",
                Map.of("metadata", Map.of("name", name(pod)), "target", Map.of("name", "machine")));
        String image = pod.at("/spec/containers/0/image").asText();
        if (!image.startsWith("troupe:")) {
            report(
                    pod,
                    "Pending",
                    Map.of("waiting", Map.of("reason", "ErrImagePull", "message", image + " not found")));
            return;
        }
        String address = subnet + seen.size();
        Path log = folder.resolve(seen.size() + ".log");
        try {
            Sandbox sandbox = new Sandbox(api, pod, address, folder.resolve("" + seen.size()));
            nameServices(pod, address);
            processes.put(uid, sandbox.start(log));
            sandboxes.add(sandbox);
            logs.put(name(pod), log);
            patch(pod, Map.of("podIP", address, "podIPs", List.of(Map.of("ip", address))));
            report(pod, "Running", Map.of("running", Map.of()));
        } catch (Sandbox.Missing _) {
            report(pod, "Pending", Map.of("waiting", Map.of("reason", "ContainerCreating")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A Service's name leads to the latest pod that it selects. */
    private void nameServices(JsonNode pod, String address) throws IOException {
        for (JsonNode service : api.get("services").get("items")) {
            if (service.at("/spec/selector")
                    .propertyStream()
                    .allMatch(label ->
                            label.getValue().equals(pod.at("/metadata/labels").get(label.getKey())))) {
                hosts.put(name(service), address);
            }
        }
        Path draft = Files.write(
                folder.resolve("hosts.new"),
                hosts.entrySet().stream()
                        .map(host -> host.getValue() + " " + host.getKey())
                        .toList());
        Files.move(draft, folder.resolve(Sandbox.HOSTS), StandardCopyOption.ATOMIC_MOVE);
    }

    /** Brings the pods' ConfigMaps and Secrets up to date, as a kubelet does about once a minute. */
    void syncVolumes() {
        try {
            for (Sandbox sandbox : sandboxes) {
                sandbox.mountVolumes();
            }
        } catch (IOException | Sandbox.Missing e) {
            throw new AssertionError(e);
        }
    }

    /** Does what a StatefulSet's or a Deployment's controller would, and returns the pod's name. */
    String create(JsonNode workload, int ordinal) {
        String name = name(workload) + "-" + ordinal;
        ObjectNode pod = workload.at("/spec/template").deepCopy();
        pod.withObject("/metadata").put("name", name);
        for (JsonNode claim : workload.at("/spec/volumeClaimTemplates")) {
            pod.withArray("/spec/volumes")
                    .addObject()
                    .put("name", name(claim))
                    .putObject("persistentVolumeClaim")
                    .put("claimName", name(claim) + "-" + name);
        }
        api.call("POST", "pods", pod);
        return name;
    }

    /** As in a rollout, a pod comes back with its volume and at another address, which this returns. */
    String replace(JsonNode workload, int ordinal) {
        String name = name(workload) + "-" + ordinal;
        api.call("DELETE", "pods/" + name, Map.of());
        await(
                "the pod has gone",
                () -> !api.attempt("GET", "pods/" + name, null).has("spec"));
        return awaitReady(create(workload, ordinal));
    }

    private void terminate(JsonNode pod, String uid, Process process) {
        if (process == null || !process.isAlive()) {
            api.attempt("DELETE", path(pod), Map.of("gracePeriodSeconds", 0, "preconditions", Map.of("uid", uid)));
        } else if (!killTimes.containsKey(uid)) {
            long grace = pod.at("/metadata/deletionGracePeriodSeconds").asLong();
            killTimes.put(uid, System.nanoTime() + TimeUnit.SECONDS.toNanos(grace));
            process.destroy();
        } else if (System.nanoTime() - killTimes.get(uid) > 0) {
            kill(process);
        }
    }

    private void report(JsonNode pod, String phase, Map<String, ?> state) {
        JsonNode container = pod.at("/spec/containers/0");
        Map<String, ?> status = Map.of("name", container.get("name"), "image", container.get("image"), "state", state);
        patch(pod, Map.of("phase", phase, "containerStatuses", List.of(status)));
    }

    private void patch(JsonNode pod, Object status) {
        JsonNode answer = api.attempt("PATCH", path(pod) + "/status", Map.of("status", status));
        if (answer.has("code") && answer.get("code").asInt() != 404) {
            throw new AssertionError(answer.toString());
        }
    }

    private static String name(JsonNode pod) {
        return pod.at("/metadata/name").asText();
    }

    private static String path(JsonNode pod) {
        return "pods/" + name(pod);
    }

    private static void kill(Process process) {
        List<ProcessHandle> descendants = process.descendants().toList();
        process.destroyForcibly().onExit().join();
        descendants.forEach(ProcessHandle::destroyForcibly);
    }

    /** Returns a node's address once it has said that it is ready. */
    String awaitReady(String pod) {
        try {
            await(pod + " is ready", () -> log(pod).contains("ready " + address(pod)));
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "\n" + logs(), e);
        }
        return address(pod);
    }

    private String address(String pod) {
        return api.get("pods/" + pod).at("/status/podIP").asText() + ":7400";
    }

    long alive() {
        return processes.values().stream().filter(Process::isAlive).count();
    }

    private String log(String pod) {
        return logs.containsKey(pod) ? read(logs.get(pod)) : "";
    }

    String logs() {
        return logs.keySet().stream()
                .sorted()
                .map(pod -> "--- " + pod + "\n" + log(pod))
                .collect(Collectors.joining());
    }

    static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            return e.toString();
        }
    }

    @Override
    public void close() {
        Throwable failure = loop.state() == Future.State.FAILED ? loop.exceptionNow() : null;
        thread.close();
        processes.values().forEach(Kubelet::kill);
        if (failure != null) {
            throw new AssertionError("the kubelet's stand-in has failed", failure);
        }
    }
}
