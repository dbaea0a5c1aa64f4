package dev.troupe.it.kubernetes;

import static dev.troupe.it.kubernetes.ApiServer.yaml;
import static dev.troupe.testkit.TestCluster.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.TaskContext;
import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The clusters that the chart installs, on a real API server. */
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
            api.makeSecret();
            api.release("install", "troupe", """
   heads: 3
   journal: {url: "%s", passwordSecret: troupe, passwordKey: journal-password}
   storage: {claim: shared}
   cluster:
     idle_timeout_minutes: 0.03
     provider: {start_timeout_minutes: 0.2}
     available_node_types:
       small: {resources: {CPU: 2, memory: 2g}, object_store_memory: 512m, max_workers: 2}
       broken: {resources: {CPU: 1, licence: 1}, node_config: {spec: {containers: [{image: absent}]}}}
   """.formatted(journal.url()));
            kubelet.awaitReady(kubelet.create(api.workload("deployments/troupe-provisioner"), 0));
            JsonNode set = api.workload("statefulsets/troupe-head");
            List<String> names = IntStream.range(0, set.at("/spec/replicas").asInt())
                    .mapToObj(i -> kubelet.create(set, i))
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
                        () -> api.get("pods").get("items").size() == 4);
                await("only the heads are left", () -> nodeNames(cluster).equals(names));
                assertEquals(4, kubelet.alive());
                assertEquals(List.of("list"), rightsOverPods(api, "troupe-head"));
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

                String replacement = kubelet.replace(set, 0);
                await(
                        "it is in the same cluster",
                        () -> cluster.nodes().stream()
                                .anyMatch(node -> node.address().equals(replacement)));
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(e + "\n" + kubelet.logs(), e);
            }
        }
    }

    @Test
    void theDefaultIsOneHeadWithCredentialsOfItsOwnWhichAnUpgradeKeeps() throws Exception {
        try (ApiServer api = new ApiServer(folder.resolve("api"));
                Kubelet kubelet = new Kubelet(api, folder.resolve("pods"))) {
            api.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", yaml("""
    metadata: {name: servicemonitors.monitoring.coreos.com}
    spec:
      group: monitoring.coreos.com
      scope: Namespaced
      names: {kind: ServiceMonitor, plural: servicemonitors}
      versions:
        - name: v1
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    """));
            api.release("install", "lab", "");
            String made = api.secret("lab-troupe", "credentials.pem");
            JsonNode set = api.workload("statefulsets/lab-troupe-head");
            assertEquals(1, set.at("/spec/replicas").asInt());
            kubelet.awaitReady(kubelet.create(api.workload("deployments/lab-troupe-provisioner"), 0));
            String head = kubelet.awaitReady(kubelet.create(set, 0));
            Path file = Files.writeString(folder.resolve("credentials.pem"), made);

            // A submitted driver has what the head's pod has.
            assertEquals(List.of(), rightsOverPods(api, "lab-troupe-head"));
            assertEquals(List.of(), api.get("pods/lab-troupe-head-0").findValues("serviceAccountToken"));

            api.release("upgrade", "lab", """
 monitor: {enabled: true}
 cluster: {available_node_types: {added: {resources: {CPU: 1, licence: 1}, object_store_memory: 64m}}}
 """);
            assertEquals(made, api.secret("lab-troupe", "credentials.pem"));
            assertEquals(
                    set.get("spec"),
                    api.workload("statefulsets/lab-troupe-head").get("spec"),
                    "heads would restart");

            kubelet.syncVolumes();
            assertTrue(scrape(api, head).contains("troupe_nodes"));

            try (Cluster cluster = open(head, file)) {
                assertTrue(cluster.task()
                        .resource("licence", 1)
                        .submit(new NodeName())
                        .get(Duration.ofMinutes(2))
                        .startsWith("added-"));
                List<String> nodes = nodeNames(cluster);

                replaceCredentials(api, kubelet, head, file);
                assertEquals(Files.readString(file), api.secret("lab-troupe", "credentials.pem"));
                assertTrue(CredentialsFile.read(file).areAfter(Credentials.parse(made, "the Secret")));
                assertTrue(scrape(api, head).contains("troupe_nodes"));

                cluster.close();
                try (Cluster again = open(kubelet.replace(set, 0), file)) {
                    await("the node has its head again", () -> nodeNames(again).equals(nodes));
                    assertEquals(nodes.getFirst(), again.submit(new NodeName()).get(Duration.ofMinutes(2)));
                }
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError(e + "\n" + kubelet.logs(), e);
            }

            api.helm("rollback", "lab");
            api.helm("uninstall", "lab");
            assertEquals(Files.readString(file), api.secret("lab-troupe", "credentials.pem"));
        }
    }

    /** Needs none of this test's libraries, so they are not shipped. */
    private record NodeName() implements Task<String> {
        @Override
        public String call() {
            return TaskContext.current().nodeName();
        }
    }

    private static Cluster open(String head, Path credentials) {
        return Cluster.builder()
                .address(head)
                .credentials(credentials)
                .classPath(Path.of("target/test-classes"))
                .open();
    }

    private void replaceCredentials(ApiServer api, Kubelet kubelet, String head, Path file) throws Exception {
        Path log = folder.resolve("replace.log");
        ProcessBuilder command = new ProcessBuilder(
                        System.getProperty("checkout") + "/bin/troupe",
                        "credentials",
                        "replace",
                        "--cluster=" + head,
                        "--secret=" + ApiServer.NAMESPACE + "/lab-troupe")
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        command.environment().put(CredentialsFile.VARIABLE, file.toString());
        command.environment().put("JAVA_HOME", System.getProperty("java.home"));
        command.environment().put("TROUPE_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
        api.lendKubectl(command.environment());
        Process process = command.start();
        try {
            while (!process.waitFor(500, TimeUnit.MILLISECONDS)) {
                kubelet.syncVolumes();
            }
            assertEquals(0, process.exitValue(), () -> Kubelet.read(log));
        } finally {
            process.destroyForcibly();
        }
    }

    private static List<String> rightsOverPods(ApiServer api, String account) {
        return Stream.of("get", "list", "create", "update", "patch", "delete")
                .filter(verb -> api.allows(account, verb, "pods"))
                .toList();
    }

    /** Asks for the metrics as the monitor tells Prometheus to. */
    private String scrape(ApiServer api, String head) throws Exception {
        JsonNode endpoint = api.get("/apis/monitoring.coreos.com/v1/namespaces/" + ApiServer.NAMESPACE
                        + "/servicemonitors/lab-troupe")
                .requiredAt("/spec/endpoints/0");
        Function<String, String> secret = path -> api.secret(
                endpoint.at(path + "/name").asText(), endpoint.at(path + "/key").asText());
        Path authority = Files.writeString(folder.resolve("authority.pem"), secret.apply("/tlsConfig/ca/secret"));
        String name = endpoint.at("/tlsConfig/serverName").asText();
        Process curl = new ProcessBuilder(
                        "curl",
                        "-sS",
                        "--noproxy",
                        "*",
                        "--cacert",
                        authority.toString(),
                        "-H",
                        "Authorization: Bearer " + secret.apply("/authorization/credentials"),
                        "--connect-to",
                        name + "::" + head.replace(":7400", ":7401"),
                        endpoint.get("scheme").asText() + "://" + name
                                + endpoint.get("path").asText())
                .redirectErrorStream(true)
                .start();
        return new String(curl.getInputStream().readAllBytes(), UTF_8);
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
