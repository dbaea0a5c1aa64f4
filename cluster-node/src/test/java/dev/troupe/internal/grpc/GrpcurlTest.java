package dev.troupe.internal.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.typesafe.config.ConfigFactory;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.grpc.ProbeResult.Description;
import dev.troupe.internal.grpc.ProbeResult.Listed;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.NodeId;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.javadsl.Behaviors;
import org.apache.pekko.http.javadsl.ServerBinding;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("servers")
class GrpcurlTest {
    private static final String CHECK = "grpc.health.v1.Health/Check";
    private static final AtomicBoolean UP = new AtomicBoolean();

    @TempDir
    static Path folder;

    private static ActorSystem<Void> system;
    private static String address;
    private static List<String> credentials;

    private record Result(int code, String text) {}

    @BeforeAll
    static void serve() {
        Credentials own = CredentialsFile.fresh();
        String file = written("credentials.pem", own);
        credentials = List.of("-cacert", file, "-cert", file, "-key", file);
        var tuning = ConfigFactory.defaultReference().getConfig("troupe.tuning").withOnlyPath("pekko.http");
        system = ActorSystem.create(Behaviors.empty(), "grpc", tuning.withFallback(ConfigFactory.defaultReference()));
        HostPort at = new HostPort("127.0.0.1", 0);
        var binding = (ServerBinding) GrpcServer.start(
                        system,
                        at,
                        own.tls(),
                        () -> new Description(new Listed(new NodeId(1), at, true, UP.get(), true), null, 1, List.of()),
                        Link::close,
                        GrpcServer.Api.NONE)
                .toCompletableFuture()
                .join();
        address = "127.0.0.1:" + binding.localAddress().getPort();
    }

    @BeforeEach
    void comeUp() {
        UP.set(true);
    }

    @AfterAll
    static void stop() {
        system.terminate();
        system.getWhenTerminated().toCompletableFuture().join();
    }

    @Test
    void allThatIsListedCanBeDescribed() throws Exception {
        List<String> services = output("{}", "list").lines().toList();

        assertEquals(
                List.of(
                        "grpc.health.v1.Health",
                        "grpc.reflection.v1.ServerReflection",
                        "grpc.reflection.v1alpha.ServerReflection",
                        "troupe.v1.Cluster",
                        "troupe.v1.Jobs"),
                services);
        String all = output("{}", "describe");
        services.forEach(service -> assertMentions(all, service + " is a service"));
        assertMentions(all, "returns ( stream .grpc.health.v1.HealthCheckResponse )");
        assertMentions(output("{}", "describe", "grpc.health.v1.HealthCheckResponse"), "NOT_SERVING = 2");
        assertFails(run(credentials, "{}", "describe", "no.Such"), "no.Such");
    }

    @ParameterizedTest
    @ValueSource(strings = {"v1", "v1alpha"})
    void bothVersionsOfReflectionAnswer(String version) throws Exception {
        String method = "grpc.reflection." + version + ".ServerReflection/ServerReflectionInfo";

        assertMentions(output("{\"list_services\": \"\"}", method), "grpc.health.v1.Health");
    }

    @Test
    void aNodeServesOnlyWhileItIsUp() throws Exception {
        assertMentions(output("{}", CHECK), "\"SERVING\"");
        assertMentions(output("{\"service\": \"troupe.Node\"}", CHECK), "\"SERVING\"");
        assertFails(run(credentials, "{\"service\": \"other\"}", CHECK), "NotFound");
        UP.set(false);
        assertMentions(output("{}", CHECK), "\"NOT_SERVING\"");
    }

    @Test
    void aWatcherHearsOfEachChange() throws Exception {
        Process watcher = start(credentials, "{}", "grpc.health.v1.Health/Watch");
        try (BufferedReader lines = watcher.inputReader(UTF_8)) {
            for (boolean up : List.of(true, false, true)) {
                UP.set(up);
                assertEquals("{", lines.readLine());
                assertMentions(lines.readLine(), up ? "\"SERVING\"" : "\"NOT_SERVING\"");
                assertEquals("}", lines.readLine());
            }
        } finally {
            watcher.destroyForcibly().waitFor();
        }
    }

    @Test
    void withoutTheCredentialsThereIsNoAnswer() throws Exception {
        String other = written("other.pem", CredentialsFile.fresh());
        for (List<String> options : List.of(
                List.of("-plaintext"), List.of("-insecure"), List.of("-insecure", "-cert", other, "-key", other))) {
            List<String> impatient = new ArrayList<>(options);
            impatient.addAll(List.of("-connect-timeout", "1"));
            Result result = run(impatient, "{}", "list");

            assertFails(result, "Failed to");
            assertEquals(-1, result.text.indexOf("grpc.health"), result.text);
        }
    }

    private static String written(String name, Credentials content) {
        CredentialsFile.write(folder.resolve(name), content);
        return folder.resolve(name).toString();
    }

    private static Process start(List<String> options, String request, String... words) throws IOException {
        Path installed = Path.of(System.getProperty("user.home"), ".cache/troupe-ci/grpcurl/bin/grpcurl");
        List<String> line = new ArrayList<>(List.of(Files.exists(installed) ? installed.toString() : "grpcurl"));
        line.addAll(options);
        if (words[0].contains("/")) {
            line.addAll(List.of("-d", request));
        }
        line.addAll(List.of("-max-time", "60", "-authority", "troupe", address));
        line.addAll(List.of(words));
        return new ProcessBuilder(line).redirectErrorStream(true).start();
    }

    private static Result run(List<String> options, String request, String... words) throws Exception {
        Process process = start(options, request, words);
        String text = new String(process.getInputStream().readAllBytes(), UTF_8);
        return new Result(process.waitFor(), text);
    }

    private static String output(String request, String... words) throws Exception {
        Result result = run(credentials, request, words);
        assertEquals(0, result.code, result.text);
        return result.text;
    }

    private static void assertFails(Result result, String words) {
        assertNotEquals(0, result.code, result.text);
        assertMentions(result.text, words);
    }

    private static void assertMentions(String text, String words) {
        assertTrue(text.contains(words), text);
    }
}
