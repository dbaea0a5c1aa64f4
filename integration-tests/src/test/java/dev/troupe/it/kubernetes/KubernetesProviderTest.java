package dev.troupe.it.kubernetes;

import static dev.troupe.it.kubernetes.ApiServer.yaml;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.troupe.Resources;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.kubernetes.KubernetesProvider;
import dev.troupe.internal.kubernetes.Pods;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import dev.troupe.testkit.NodeProviderContract;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Config;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The provider against a real API server, with the rights that the chart gives its provisioner and no others. */
@Tag("servers")
class KubernetesProviderTest extends NodeProviderContract {
    @TempDir
    static Path folder;

    private static ApiServer api;
    private static Kubelet kubelet;
    private static Path kubeconfig;
    private static JsonNode template;
    private static String head;

    @BeforeAll
    static void start() throws Exception {
        api = new ApiServer(folder.resolve("api"));
        api.makeSecret();
        api.release("install", "troupe", "");
        kubeconfig = api.kubeconfig("head", api.token("troupe-provisioner"));
        template = yaml(api.get("configmaps/troupe").at("/data/cluster.yaml").asText())
                .requiredAt("/available_node_types/small/node_config");
        kubelet = new Kubelet(api, folder.resolve("pods"));
        api.call("POST", "pods", pod("head", "{}", """
                volumes: [{name: credentials, secret: {secretName: troupe}}]
                """, """
                args: [node, --head, --host=0.0.0.0, --cpus=0]
                env: [{name: TROUPE_CREDENTIALS, value: /credentials}]
                volumeMounts: [{name: credentials, mountPath: /credentials}]
                """));
        head = kubelet.awaitReady("head");
    }

    @AfterAll
    static void stop() {
        try (var _ = api;
                var _ = kubelet) {
            // Either may be null, if the start failed.
        }
    }

    @Override
    protected NodeProvider.Factory factory() {
        return new KubernetesProvider.Factory();
    }

    @Override
    protected String headAddress() {
        return head;
    }

    @Override
    protected Map<String, Object> settings() {
        return Map.of("kubeconfig", kubeconfig.toString(), "image", "troupe:test");
    }

    @Override
    protected Map<String, Object> nodeConfig() {
        return plain(template);
    }

    private static Map<String, Object> plain(JsonNode tree) {
        return ApiServer.JSON.convertValue(tree, new TypeReference<>() {});
    }

    /** Returns the chart's template, with more in its spec and in its container. */
    private static ObjectNode template(String spec, String container) {
        ObjectNode copy = template.deepCopy();
        copy.withObject("/spec").setAll((ObjectNode) yaml(spec));
        copy.withObject("/spec/containers/0").setAll((ObjectNode) yaml(container));
        return copy;
    }

    private static ObjectNode pod(String name, String labels, String spec, String container) {
        ObjectNode pod = template(spec, container);
        pod.withObject("/spec/containers/0").put("name", "main").put("image", "troupe:test");
        pod.withObject("/metadata").put("name", name).set("labels", yaml(labels));
        return pod;
    }

    /** Makes a pod that no scheduler takes. */
    private static JsonNode createIdle(String name, String labels) {
        return api.call("POST", "pods", pod(name, labels, "schedulerName: none", "{}"));
    }

    private static boolean exists(String pod) {
        return api.attempt("GET", "pods/" + pod, null).has("spec");
    }

    private NodeProvider open(String cluster, Map<String, ?> more) throws IOException {
        Map<String, Object> settings = new HashMap<>(settings());
        settings.putAll(more);
        return factory().open(ProviderContext.of(cluster, folder).withSettings(settings));
    }

    private static Launch launch(String id, JsonNode nodeConfig) {
        return Launch.of(id, "small", Resources.cpus(1), List.of()).withNodeConfig(plain(nodeConfig));
    }

    private static Launch sleeper(String id) {
        return launch(id, template("{}", "command: [sh, -c, exec sleep 600]"));
    }

    /** Returns why a launch fails, having checked that stopping it leaves no pod. */
    private String refusal(String id, Map<String, ?> settings, JsonNode nodeConfig) throws Exception {
        try (NodeProvider provider = open("refused", settings)) {
            IOException refusal = assertThrows(IOException.class, () -> provider.launch(launch(id, nodeConfig)));
            provider.stop(id);
            await("the pod has gone", () -> !exists("refused-" + id));
            return refusal.getMessage();
        }
    }

    private static void assertHas(String text, String... parts) {
        List.of(parts).forEach(part -> assertTrue(text.contains(part), () -> "no '" + part + "' in: " + text));
    }

    @Test
    void aPodThatNeverStartsIsGivenUpWithItsReason() throws Exception {
        Map<String, ?> brief = Map.of("start_timeout_minutes", 0.05);
        assertHas(
                refusal("nowhere", brief, template("nodeSelector: {disk: tape}", "{}")),
                "pod compute/refused-nowhere",
                "Unschedulable: 0/1 nodes are available");
        assertHas(
                refusal("no-secret", Map.of("start_timeout_minutes", 0.05, "credentials_secret", "absent"), template),
                "ContainerCreating",
                "kubectl events -n compute --for pod/refused-no-secret");
        assertHas(
                refusal("no-image", Map.of("start_timeout_minutes", 0.05, "image", "absent"), template),
                "has not started within",
                "ErrImagePull: absent not found");
    }

    @Test
    void whatTheServerRefusesIsReportedInItsWords() throws Exception {
        assertHas(refusal("typo", Map.of(), template("nodeSelecter: {a: b}", "{}")), "unknown field", "nodeSelecter");
        assertHas(refusal("root", Map.of(), yaml("{}")), "violates PodSecurity");
        try (NodeProvider elsewhere = open("refused", Map.of("namespace", "default"));
                NodeProvider unknown = open("refused", Map.of("kubeconfig", api.kubeconfig("unknown", "wrong")))) {
            assertHas(assertThrows(IOException.class, elsewhere::running).getMessage(), "forbidden", "needs a Role");
            assertHas(assertThrows(IOException.class, unknown::running).getMessage(), "Unauthorized", "token");
        }
    }

    @Test
    void aFullQuotaRefusesANewLaunchButNotARepeatedOne() throws Exception {
        try (NodeProvider provider = open("quota", Map.of())) {
            provider.launch(sleeper("first"));
            api.call("POST", "resourcequotas", yaml("{metadata: {name: few}, spec: {hard: {pods: 1}}}"));
            api.call("PATCH", "resourcequotas/few/status", yaml("status: {hard: {pods: 1}, used: {pods: 1}}"));
            try {
                await("the quota is in force", () -> quotaRefuses());
                assertHas(refusal("second", Map.of(), template), "exceeded quota: few");
                provider.launch(sleeper("first"));
                assertEquals(Set.of("first"), provider.running());
            } finally {
                api.call("DELETE", "resourcequotas/few", Map.of());
                await("the quota has gone", () -> !quotaRefuses());
                provider.stop("first");
            }
        }
    }

    private static boolean quotaRefuses() {
        return api.attempt("POST", "pods?dryRun=All", pod("trial", "{}", "{}", "{}"))
                .path("message")
                .asText()
                .contains("quota");
    }

    @Test
    void aListingHasEveryPageAndRemovesThePodsThatHaveEnded() throws Exception {
        Set<String> ids = new TreeSet<>();
        for (int i = 100; i < 220; i++) {
            createIdle("many-n" + i, "{troupe.dev/cluster: many, troupe.dev/launch: n" + i + "}");
            ids.add("n" + i);
        }
        api.call("PATCH", "pods/many-n100/status", yaml("status: {phase: Succeeded}"));
        api.call("PATCH", "pods/many-n219/status", yaml("status: {phase: Failed, reason: Evicted}"));
        ids.removeAll(Set.of("n100", "n219"));

        try (NodeProvider provider = open("many", Map.of())) {
            assertEquals(ids, provider.running());
        }

        assertFalse(exists("many-n100") || exists("many-n219"));
    }

    @Test
    void anothersPodIsNeitherAdoptedNorDeleted() throws Exception {
        createIdle("mine-taken", "{}");
        createIdle("a-copy", "{troupe.dev/cluster: mine, troupe.dev/launch: taken}");
        try (NodeProvider provider = open("mine", Map.of())) {
            assertHas(
                    assertThrows(IOException.class, () -> provider.launch(sleeper("taken")))
                            .getMessage(),
                    "is not of this cluster");
            provider.stop("taken");
            provider.stop("no such/id");
            assertEquals(Set.of(), provider.running());
        }
        assertTrue(exists("mine-taken") && exists("a-copy"));
    }

    @Test
    void aDeletionSparesALaterPodOfTheSameName() throws Exception {
        try (Pods pods = new Pods(Config.fromKubeconfig(kubeconfig.toFile()))) {
            createIdle("reborn", "{}");
            Pod earlier = pods.find("reborn").orElseThrow();
            pods.delete(earlier);
            assertFalse(exists("reborn"));
            createIdle("reborn", "{}");

            pods.delete(earlier);

            assertTrue(exists("reborn"));
        }
    }

    @Test
    void namesAndArgumentsArriveAsDataAndCredentialsOnlyByTheSecret() throws Exception {
        Path told = folder.resolve("told");
        ObjectNode printer = template("{}", "{}");
        printer.withArray("/spec/containers/0/command")
                .add("sh")
                .add("-c")
                .add("cp \"$TROUPE_CREDENTIALS\" $0.pem; printf '%s\\n' \"$@\" >$0.new; mv $0.new $0; exec sleep 600")
                .add(told.toString());
        List<String> arguments = List.of("--label=a=$(TROUPE_POD_IP)", "--name=$$ $$(TROUPE_CREDENTIALS) $");
        String id = "a".repeat(40);
        Resources all = Resources.cpus(0.0001).with("GPU", 0.5).with("memory", 1e9);
        try (NodeProvider provider = open("_Größe." + "x".repeat(55), Map.of())) {
            provider.launch(Launch.of(id, "two words, 大", all, arguments).withNodeConfig(plain(printer)));
            await("the pod has run", () -> Files.exists(told));

            assertEquals(arguments, Files.readAllLines(told).subList(2, 4));
            assertEquals(CredentialsFile.own().export(), Files.readString(folder.resolve("told.pem")));
            assertFalse(api.get("pods").toString().contains("PRIVATE KEY"));
            assertEquals(Set.of(id), provider.running());
            provider.stop(id);
        }
    }

    @Test
    void valuesThatNoClusterWouldStartWithAreRefusedAndChangeNothing() {
        JsonNode before = api.workload("statefulsets/troupe-head");
        Map.of(
                        "heads: 3", "set journal.url",
                        "{heads: 3, journal: {url: 'jdbc:postgresql://db/troupe'}}", "founded with heads=1",
                        "{heads: 3, journal: {url: 'jdbc:postgresql://db/troupe?password=x'}}",
                                "journal.passwordSecret",
                        "storage: {bucket: 's3://a', claim: b}", "one storage",
                        "monitor: {enabled: true}", "troupe token --read-only",
                        "haeds: 3", "haeds")
                .forEach((values, cause) -> assertHas(
                        assertThrows(AssertionError.class, () -> api.release("upgrade", "troupe", values))
                                .getMessage(),
                        cause));
        assertEquals(before, api.workload("statefulsets/troupe-head"));
    }
}
