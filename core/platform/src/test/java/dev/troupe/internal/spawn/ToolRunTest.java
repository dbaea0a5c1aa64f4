package dev.troupe.internal.spawn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ToolRunTest {
    private static ToolRun sh(String script) {
        return ToolRun.of(List.of("sh", "-c", script));
    }

    private static void assertFails(ToolRun tool, String words) {
        String message = assertThrows(IOException.class, tool::run).getMessage();
        assertTrue(message.contains(words), message);
    }

    @Test
    void aProgramGetsItsInputAndVariablesAndGivesItsCodeAndStreams() throws Exception {
        assertEquals(
                new ToolRun.Result(3, "in", "value\n"),
                sh("cat; echo $NAME >&2; exit 3")
                        .input("in")
                        .env(Map.of("NAME", "value"))
                        .run());
    }

    @Test
    void quotedWordsReachAProgramAsTheyAre() throws Exception {
        List<String> words = List.of("", "two words", "it's", "\"$(echo no)\" `echo no`", "a\nb", "*", "\\", "~", "-n");
        assertEquals(
                String.join("|", words) + "|",
                sh("printf '%s|' " + ShellQuoting.line(words)).run().out());
        assertThrows(IllegalArgumentException.class, () -> ShellQuoting.quote("a\0b"));
    }

    @Test
    void aProgramNeedNotReadItsInput() throws Exception {
        assertEquals(7, sh("exit 7").input("x".repeat(1 << 20)).run().code());
    }

    @Test
    void eachFailureToRunNamesItsCause() {
        assertFails(ToolRun.of(List.of("troupe-no-such-tool")), "there is no program 'troupe-no-such-tool'");
        assertFails(sh("sleep 600").timeout(Duration.ofMillis(50)), "did not end within");
        assertFails(sh("head -c " + (ToolRun.MOST_OUTPUT_BYTES + 1) + " /dev/zero"), "more than 8 MiB");
        assertFails(
                sh("cat").input(_ -> {
                    throw new IOException("the disk has gone");
                }),
                "the disk has gone");
    }

    @Test
    void anInterruptEndsTheProgram(@TempDir Path folder) throws Exception {
        Path pid = folder.resolve("pid");
        Thread caller = Thread.currentThread();
        // The pipe takes so much only once the program reads, which is after it has written its pid.
        ToolRun tool = sh("echo $$ >" + ShellQuoting.quote(pid.toString()) + "; cat >/dev/null; exec sleep 600")
                .input(stream -> {
                    stream.write(new byte[4 << 20]);
                    caller.interrupt();
                });
        assertThrows(InterruptedException.class, tool::run);
        assertFalse(
                ProcessHandle.of(Long.parseLong(Files.readString(pid).strip())).isPresent());
    }
}
