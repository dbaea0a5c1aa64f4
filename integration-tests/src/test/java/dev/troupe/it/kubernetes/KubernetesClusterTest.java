package dev.troupe.it.kubernetes;

import static dev.troupe.it.kubernetes.ApiServer.yaml;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The cluster that {@code deploy/} describes, on a real API server. */
@Tag("servers")
class KubernetesClusterTest {
    @TempDir
    Path folder;

    @Test
    @Timeout(value = 6, unit = TimeUnit.MINUTES)
    void headsFindEachOtherAndGrowAndShrinkTheClusterUnderAJob(@TempDir Path database) throws Exception {
        try (Postgres journal = Postgres.withPassword(database);
                ApiServer api = new ApiServer(folder.resolve("api"));
                Kubelet kubelet = new Kubelet(api, folder.resolve("pods"))) {
            api.install(journal.url());
            configure(api);
            JsonNode set = api.get("/apis/apps/v1/namespaces/" + ApiServer.NAMESPACE + "/statefulsets/troupe-head");
            List<String> names = IntStream.range(0, set.at("/spec/replicas").asInt())
                    .mapToObj(i -> createHead(api, set, i))
                    .toList();
            List<String> heads = names.stream().map(kubelet::awaitReady).toList();
            try (Cluster cluster = Cluster.connect(String.join(",", heads))) {
                await("the heads are one cluster", () -> nodeNames(cluster).equals(names));
                for (String head : heads) {
                    probe(set.at("/spec/template/spec/containers/0"), head);
                }

                assertEquals(2, Set.copyOf(runOnTwoNodesAtOnce(cluster)).size());

                await(
                        "the nodes' pods have gone",
                        () -> api.get("pods").get("items").size() == 3);
                await("only the heads are left", () -> nodeNames(cluster).equals(names));
                assertEquals(3, kubelet.alive());
                assertEquals(
                        2, reasons(heads.getFirst(), ClusterEvent.Kind.DRAINED).size());
                assertEquals(List.of(), reasons(heads.getFirst(), ClusterEvent.Kind.LOST));

                Ref<String> stuck = cluster.task().resource("licence", 1).submit(() -> "ran");
                await(
                        "the user can see why no node comes",
                        () -> reasons(heads.getFirst(), ClusterEvent.Kind.LAUNCH_FAILED)
                                .toString()
                                .contains("ErrImagePull: absent not found"));
                stuck.cancel();

                // As in a rollout, a head comes back with its volume and at another address.
                api.call("DELETE", "pods/" + names.getFirst(), Map.of());
                await(
                        "the head's pod has gone",
                        () -> !api.attempt("GET", "pods/" + names.getFirst(), null)
                                .has("spec"));
                String replacement = kubelet.awaitReady(createHead(api, set, 0));
                await(
                        "it is in the same cluster",
                        () -> cluster.nodes().stream()
                                .anyMatch(node -> node.address().equals(replacement)));
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(e + "\n" + kubelet.logs(), e);
            }
        }
    }

    /** Shortens the timeouts, and adds a node type whose image does not exist. */
    private static void configure(ApiServer api) throws IOException {
        ObjectNode config = (ObjectNode)
                yaml(api.get("configmaps/troupe").at("/data/cluster.yaml").asText());
        config.put("idle_timeout_minutes", 0.03);
        config.withObject("/provider").put("start_timeout_minutes", 0.2);
        ObjectNode small = config.withObject("/available_node_types/small").put("max_workers", 2);
        ObjectNode broken = small.deepCopy();
        broken.set("resources", yaml("{CPU: 1, licence: 1}"));
        broken.withObject("/node_config/spec/containers/0").put("image", "absent");
        config.withObject("/available_node_types").set("broken", broken);
        api.call(
                "PATCH",
                "configmaps/troupe",
                Map.of("data", Map.of("cluster.yaml", ApiServer.YAML.writeValueAsString(config))));
    }

    /** Does what the StatefulSet's controller would, and returns the pod's name. */
    private static String createHead(ApiServer api, JsonNode set, int ordinal) {
        String name = set.at("/metadata/name").asText() + "-" + ordinal;
        ObjectNode pod = set.at("/spec/template").deepCopy();
        pod.withObject("/metadata").put("name", name);
        for (JsonNode claim : set.at("/spec/volumeClaimTemplates")) {
            String volume = claim.at("/metadata/name").asText();
            pod.withArray("/spec/volumes")
                    .addObject()
                    .put("name", volume)
                    .putObject("persistentVolumeClaim")
                    .put("claimName", volume + "-" + name);
        }
        api.call("POST", "pods", pod);
        return name;
    }

    /** Like the kubelet, this does not check the certificate. */
    private static void probe(JsonNode container, String head) {
        for (String kind : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
            JsonNode get = container.required(kind).required("httpGet");
            JsonNode port = container
                    .get("ports")
                    .valueStream()
                    .filter(each -> each.get("name").equals(get.get("port")))
                    .findFirst()
                    .orElseThrow();
            assertEquals("HTTPS", get.path("scheme").asText(), "the kubelet does not come by loopback");
            String uri = "https://" + head.substring(0, head.indexOf(':') + 1) + port.get("containerPort")
                    + get.get("path").asText();
            await(uri + " answers 200", () -> answers(uri));
        }
    }

    private static boolean answers(String uri) {
        try {
            return new ProcessBuilder("curl", "-sfk", "--noproxy", "*", "-o", "/dev/null", uri)
                            .start()
                            .waitFor()
                    == 0;
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Neither task ends before both have started, and each takes a whole node. */
    private List<String> runOnTwoNodesAtOnce(Cluster cluster) throws IOException {
        Path started = Files.createDirectory(folder.resolve("started"));
        List<Ref<String>> tasks = Stream.of("a", "b")
                .map(name -> cluster.task().cpus(2).retries(0).submit(() -> {
                    Files.createFile(started.resolve(name));
                    await("both tasks run", () -> started.toFile().list().length == 2);
                    return TaskContext.current().nodeName();
                }))
                .toList();
        return Ref.getAll(tasks, Duration.ofMinutes(2));
    }

    private static List<String> nodeNames(Cluster cluster) {
        return cluster.nodes().stream().map(NodeInfo::name).sorted().toList();
    }

    private static List<String> reasons(String head, ClusterEvent.Kind kind) {
        return ((QueryResult.Events) QueryClient.inspect(head, new Query.Events()))
                .events().stream()
                        .filter(event -> event.kind() == kind)
                        .map(ClusterEvent::reason)
                        .toList();
    }

    @Test
    void theCommandHasTheProviderButNotOnItsClassPathAndSaysWhenThereIsNoServer() throws Exception {
        Path checkout = Path.of(System.getProperty("checkout"));
        try (Stream<Path> jars = Files.list(checkout.resolve("cli/target/lib"))) {
            assertEquals(
                    List.of(),
                    jars.map(jar -> jar.getFileName().toString())
                            .filter(name -> name.matches("(troupe-)?kubernetes-.*"))
                            .toList());
        }
        Path file = Files.writeString(
                folder.resolve("cluster.yaml"),
                "{provider: {type: kubernetes}, available_node_types: {small: {resources: {CPU: 1}}}}");
        Path log = folder.resolve("log");
        ProcessBuilder up = new ProcessBuilder(
                        checkout + "/bin/troupe", "up", "--host=127.0.0.1", "--port=0", file.toString())
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        up.environment().keySet().removeIf(name -> name.startsWith("KUBE"));
        up.environment().put("HOME", folder.toString());
        up.environment().put("TROUPE_HOME", folder.resolve("home").toString());
        up.environment().put("JAVA_HOME", System.getProperty("java.home"));

        assertEquals(1, up.start().waitFor());

        String said = Files.readString(log);
        assertTrue(said.matches("troupe: .*this is not a pod, and there is no kubeconfig.*\n"), said);
    }
}
