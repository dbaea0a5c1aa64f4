package dev.troupe.it.release;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A run of the executable jar of {@code examples/spring-boot}, on a free port. */
final class SpringService implements AutoCloseable {
    private final HttpClient client = HttpClient.newHttpClient();
    private final Process process;
    private final Path log;
    private final String port;

    SpringService(Commands project, String cluster) throws IOException {
        log = project.folder().resolve("log");
        process = project.command(
                        Path.of(System.getProperty("java.home"), "bin", "java"),
                        "-XX:TieredStopAtLevel=1",
                        "-jar",
                        "target/service-1.0.jar",
                        "--server.port=0",
                        "--troupe.cluster=" + cluster)
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            TestCluster.await("the service starts", () -> !process.isAlive() || log().contains("Started Service"));
            Matcher started = Pattern.compile("started on port (\\d+)").matcher(log());
            assertTrue(started.find(), log());
            port = started.group(1);
        } catch (RuntimeException | Error e) {
            process.destroyForcibly();
            throw e;
        }
    }

    private String log() {
        return assertDoesNotThrow(() -> Files.readString(log));
    }

    String ask(String method, String path) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .build();
        HttpResponse<String> response =
                assertDoesNotThrow(() -> client.send(request, HttpResponse.BodyHandlers.ofString()));
        assertNotEquals(500, response.statusCode(), this::log);
        return response.body();
    }

    @Override
    public void close() {
        client.close();
        process.destroy();
        process.onExit().join();
    }
}
