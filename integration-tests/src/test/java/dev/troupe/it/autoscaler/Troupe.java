package dev.troupe.it.autoscaler;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.Home;
import dev.troupe.it.cluster.SharedAotCache;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs {@code bin/troupe} with a home of its own. */
public record Troupe(Path home) {
    public record Result(int code, String out, String err) {}

    ProcessBuilder command(String... arguments) {
        List<String> line = new ArrayList<>(List.of(System.getProperty("checkout") + "/bin/troupe"));
        line.addAll(List.of(arguments));
        ProcessBuilder builder = new ProcessBuilder(line);
        builder.environment().put("TROUPE_HOME", home.toString());
        builder.environment().put(CredentialsFile.VARIABLE, sharedCredentials());
        SharedAotCache.useIn(builder.environment());
        builder.environment()
                .merge("TROUPE_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC", (own, ours) -> own + " " + ours);
        builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        return builder;
    }

    public Result run(String... arguments) throws IOException, InterruptedException {
        Path out = home.resolve("out");
        Path err = home.resolve("err");
        Process process = command(arguments)
                .redirectOutput(out.toFile())
                .redirectError(err.toFile())
                .start();
        try {
            return new Result(process.waitFor(), Files.readString(out), Files.readString(err));
        } finally {
            process.destroyForcibly().waitFor();
        }
    }

    /** Starts a cluster on free ports, and returns its head. */
    public BackgroundNode up(String... arguments) throws IOException, InterruptedException {
        Result result = run(
                Stream.concat(Stream.of("up", "--port=0"), Stream.of(arguments)).toArray(String[]::new));
        assertEquals(0, result.code, result::toString);
        BackgroundNode head = BackgroundNode.read(home.resolve("up")).orElseThrow();
        assertEquals("ready " + head.address() + "\n", result.out);
        return head;
    }

    public void down() throws IOException, InterruptedException {
        Result result = run("down");
        assertEquals(0, result.code, result::toString);
    }

    /** The test's own, so that it can connect to what the command starts. */
    private static String sharedCredentials() {
        var _ = CredentialsFile.own();
        return CredentialsFile.location(Home.directory()).toString();
    }
}
