package dev.troupe.it.kubernetes;

import static dev.troupe.testkit.TestCluster.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.credentials.CredentialsFile;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPairGenerator;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** A real kube-apiserver and etcd on loopback, and the rights of their administrator. No controller runs. */
final class ApiServer implements AutoCloseable {
    static final String NAMESPACE = "compute";
    static final String CHART = System.getProperty("checkout") + "/deploy/helm/troupe";
    static final ObjectMapper YAML = new YAMLMapper();
    static final ObjectMapper JSON = new ObjectMapper();

    private final Path folder;
    private final List<Process> servers = new ArrayList<>();
    private int port;
    private Path admin;
    private HttpClient client;

    ApiServer(Path folder) throws Exception {
        this.folder = Files.createDirectories(folder);
        try {
            start();
            makeNamespace();
        } catch (Exception | AssertionError e) {
            close();
            throw e;
        }
    }

    private void start() throws Exception {
        String etcd;
        String peer;
        try (var first = freePort();
                var second = freePort();
                var third = freePort()) {
            etcd = "http://127.0.0.1:" + first.getLocalPort();
            peer = "http://127.0.0.1:" + second.getLocalPort();
            port = third.getLocalPort();
        }
        serve(
                "etcd",
                "--data-dir=etcd",
                "--listen-client-urls=" + etcd,
                "--advertise-client-urls=" + etcd,
                "--listen-peer-urls=" + peer,
                "--initial-advertise-peer-urls=" + peer,
                "--initial-cluster=default=" + peer);
        String token = UUID.randomUUID().toString();
        Files.writeString(folder.resolve("tokens.csv"), token + ",admin,admin,system:masters\n");
        byte[] key = KeyPairGenerator.getInstance("RSA")
                .generateKeyPair()
                .getPrivate()
                .getEncoded();
        Files.writeString(
                folder.resolve("accounts.key"),
                "-----BEGIN PRIVATE KEY-----\n" + Base64.getMimeEncoder().encodeToString(key)
                        + "\n-----END PRIVATE KEY-----\n");
        serve(
                "kube-apiserver",
                "--etcd-servers=" + etcd,
                "--bind-address=127.0.0.1",
                "--advertise-address=127.0.0.1",
                "--secure-port=" + port,
                "--cert-dir=.",
                "--endpoint-reconciler-type=none",
                "--service-cluster-ip-range=10.96.0.0/24",
                "--token-auth-file=tokens.csv",
                "--authorization-mode=RBAC",
                "--service-account-issuer=https://127.0.0.1:" + port,
                "--service-account-key-file=accounts.key",
                "--service-account-signing-key-file=accounts.key");
        // The key is written after the certificate.
        awaitWhileUp("the API server has a certificate", () -> Files.exists(folder.resolve("apiserver.key")));
        admin = kubeconfig("admin", token);
        Config config = Config.fromKubeconfig(admin.toFile());
        config.setRequestRetryBackoffLimit(0);
        client = new JdkHttpClientFactory().newBuilder(config).build();
        awaitWhileUp(
                "the API server is ready",
                () -> client.sendAsync(request("GET", "/readyz", null), byte[].class)
                        .handle((response, error) -> error == null && response.isSuccessful())
                        .join());
    }

    private void awaitWhileUp(String claim, BooleanSupplier condition) {
        await(claim, () -> {
            assertTrue(
                    servers.stream().allMatch(Process::isAlive),
                    () -> Kubelet.read(folder.resolve("etcd.log"))
                            + Kubelet.read(folder.resolve("kube-apiserver.log")));
            return condition.getAsBoolean();
        });
    }

    private static ServerSocket freePort() throws IOException {
        return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
    }

    private void serve(String program, String... arguments) throws IOException {
        servers.add(command(program, arguments)
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve(program + ".log").toFile())
                .start());
    }

    /** The programs are where {@code .ci/run} puts them, or on the path. They see none of the user's own settings. */
    private ProcessBuilder command(String program, String... arguments) {
        Path installed = Path.of(
                System.getenv("HOME"),
                ".cache/troupe-ci",
                program.equals("helm") ? "helm" : "kubernetes",
                "bin",
                program);
        ProcessBuilder builder = new ProcessBuilder(Files.exists(installed) ? installed.toString() : program);
        builder.command().addAll(List.of(arguments));
        builder.environment().clear();
        builder.environment().put("HOME", folder.toString());
        return builder.directory(folder.toFile());
    }

    /** Makes the namespace, which admits only what the restricted policy allows. */
    private void makeNamespace() {
        call("POST", "/api/v1/namespaces", yaml("""
   metadata: {name: %s, labels: {pod-security.kubernetes.io/enforce: restricted}}
   """.formatted(NAMESPACE)));
        call("POST", "serviceaccounts", yaml("metadata: {name: default}"));
    }

    /** Makes the Secret as a cluster from before the chart has it, with this process's credentials. */
    void makeSecret() {
        Map<String, String> data =
                Map.of("credentials.pem", CredentialsFile.own().export(), "journal-password", Postgres.PASSWORD);
        call("POST", "secrets", Map.of("metadata", Map.of("name", "troupe"), "stringData", data));
    }

    /** Runs {@code helm install} or {@code helm upgrade} with the chart. */
    String release(String verb, String name, String values) throws IOException, InterruptedException {
        Path file = Files.writeString(folder.resolve("values.yaml"), values);
        return helm(verb, name, CHART, "--values=" + file);
    }

    String helm(String... arguments) throws IOException, InterruptedException {
        return run("helm", arguments);
    }

    String kubectl(String... arguments) throws IOException, InterruptedException {
        return run("kubectl", arguments);
    }

    /** A warning, as from pod security admission, is a failure too. */
    private String run(String program, String... arguments) throws IOException, InterruptedException {
        Path errors = folder.resolve(program + ".log");
        ProcessBuilder builder = command(program, arguments).redirectError(errors.toFile());
        builder.command().add(1, "--kubeconfig=" + admin);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertEquals(List.of(0, ""), List.of(process.waitFor(), Kubelet.read(errors)));
        return output;
    }

    /** Has a program with these variables find kubectl, and be the administrator with it. */
    void lendKubectl(Map<String, String> variables) {
        variables.put(
                "PATH",
                Path.of(System.getenv("HOME"), ".cache/troupe-ci/kubernetes/bin") + ":" + System.getenv("PATH"));
        variables.put("KUBECONFIG", admin.toString());
        variables.put("HOME", folder.toString());
    }

    /** Asks the server's authorizer, which may take a moment to hear of a new Role. */
    boolean allows(String account, String verb, String resource) {
        return call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", yaml("""
   spec:
     user: system:serviceaccount:%1$s:%2$s
     groups: [system:authenticated, system:serviceaccounts]
     resourceAttributes: {namespace: %1$s, verb: %3$s, resource: %4$s}
   """.formatted(
                                NAMESPACE, account, verb, resource)))
                .at("/status/allowed")
                .asBoolean();
    }

    JsonNode workload(String path) {
        return get("/apis/apps/v1/namespaces/" + NAMESPACE + "/" + path);
    }

    String secret(String name, String key) {
        return new String(
                Base64.getDecoder()
                        .decode(get("secrets/" + name)
                                .required("data")
                                .required(key)
                                .asText()),
                UTF_8);
    }

    int port() {
        return port;
    }

    Path certificate() {
        return folder.resolve("apiserver.crt");
    }

    String token(String serviceAccount) {
        return call("POST", "serviceaccounts/" + serviceAccount + "/token", Map.of("spec", Map.of()))
                .at("/status/token")
                .asText();
    }

    Path kubeconfig(String name, String token) throws IOException {
        return Files.writeString(folder.resolve(name + ".kubeconfig"), """
                apiVersion: v1
                kind: Config
                current-context: test
                contexts: [{name: test, context: {cluster: test, user: test, namespace: %s}}]
                clusters: [{name: test, cluster: {server: "https://127.0.0.1:%d", certificate-authority: apiserver.crt}}]
                users: [{name: test, user: {token: "%s"}}]
                """.formatted(NAMESPACE, port, token));
    }

    /** Makes a call that must succeed. A path with no leading slash is within the namespace. */
    JsonNode call(String method, String path, Object body) {
        JsonNode answer = attempt(method, path, body);
        assertTrue(!answer.path("status").asText().equals("Failure"), () -> method + " " + path + ": " + answer);
        return answer;
    }

    JsonNode get(String path) {
        return call("GET", path, null);
    }

    /** Returns a Status if the call fails. */
    JsonNode attempt(String method, String path, Object body) {
        HttpResponse<byte[]> response =
                client.sendAsync(request(method, path, body), byte[].class).join();
        try {
            return JSON.readTree(response.body());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private HttpRequest request(String method, String path, Object body) {
        String whole = path.startsWith("/") ? path : "/api/v1/namespaces/" + NAMESPACE + "/" + path;
        HttpRequest.Builder request = client.newHttpRequestBuilder()
                .uri("https://127.0.0.1:" + port + whole)
                .timeout(1, TimeUnit.MINUTES);
        if (body != null) {
            String type = method.equals("PATCH") ? "application/merge-patch+json" : "application/json";
            request.method(method, type, JSON.valueToTree(body).toString());
        }
        return request.build();
    }

    static JsonNode yaml(String text) {
        try {
            return YAML.readTree(text);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        if (client != null) {
            client.close();
        }
        servers.reversed().forEach(server -> server.destroyForcibly().onExit().join());
    }
}
