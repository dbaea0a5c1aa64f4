package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An error quotes at most a line of what it is about. */
class LongInputTest {
    private static final List<String> LONG = List.of("x!".repeat(50_000), "two words! ".repeat(10_000));

    @TempDir
    Path folder;

    private static void assertRefusedBriefly(String cause, String... args) {
        StringWriter err = new StringWriter();

        assertNotEquals(0, Main.execute(Main.commandLine(args).setErr(new PrintWriter(err)), args));

        String said = err.toString();
        assertTrue(said.length() < 700 && said.lines().count() == 1 && said.contains(cause), said);
    }

    private String file(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text).toString();
    }

    @Test
    void ofAnArgument() {
        for (String input : LONG) {
            assertRefusedBriefly("Unmatched argument", "token", input);
            assertRefusedBriefly("--cpus", "up", "--cpus", input);
        }
    }

    @Test
    void ofAFile() throws IOException {
        assertRefusedBriefly("more than 3 MiB", "tune", file("huge.yaml", "x".repeat(20 << 20)));
        for (String input : LONG) {
            assertRefusedBriefly("hosts:1", "up", "--hostfile", file("hosts", input + "="));
            assertRefusedBriefly("cluster.yaml:1", "up", file("cluster.yaml", input));
            assertRefusedBriefly("cluster.yaml:1", "up", file("cluster.yaml", "? " + input + "\n: 1"));
            assertRefusedBriefly("experiment.yaml:1", "tune", file("experiment.yaml", "? " + input + "\n: 1"));
        }
    }
}
