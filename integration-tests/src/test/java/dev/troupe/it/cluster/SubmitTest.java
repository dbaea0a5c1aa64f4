package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.spawn.FreePorts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs on a head that {@code troupe node} starts, as only that has the command to start drivers with. */
@Tag("slow")
class SubmitTest {
    private static final String APP = """
            import dev.troupe.*;

            void main(String[] args) throws Exception {
                if (args[0].equals("stubborn")) {
                    Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                        IO.println("got SIGTERM");
                        LockSupport.park();
                    }));
                    Process child = new ProcessBuilder("sleep", "600").start();
                    Files.writeString(Path.of(args[1]), ProcessHandle.current().pid() + "\\n" + child.pid() + "\\n");
                    child.waitFor();
                    LockSupport.park();
                }
                try (Cluster cluster = Cluster.open()) {
                    String word = Files.readString(Path.of("in/word")) + System.getenv("a.suffix");
                    IO.println("job " + cluster.jobId() + " " + List.of(args));
                    while (!Files.exists(Path.of(args[1]))) {
                        Thread.sleep(20);
                    }
                    Files.writeString(Path.of("out"), cluster.submit(() -> word.repeat(100_000)).get());
                    System.err.println("done");
                }
                System.exit(3);
            }
            """;

    @TempDir
    Path folder;

    private Shell shell;
    private Program head;

    @BeforeEach
    void start() throws IOException {
        shell = new Shell(folder, folder.resolve("home"), "127.0.0.1:" + FreePorts.findFree(Set.of()));
        Files.writeString(folder.resolve("App.java"), APP);
        startHead();
    }

    private void startHead() throws IOException {
        head = new Program(
                folder,
                shell.home(),
                "node",
                "--head",
                "--port",
                shell.cluster().split(":", -1)[1],
                "--object-store-memory=16m");
        head.awaitOutput("ready");
    }

    @AfterEach
    void stop() throws InterruptedException {
        head.process.destroy();
        head.process.waitFor();
    }

    private JsonNode listed(String id) throws Exception {
        return new ObjectMapper()
                .readTree(shell.output("troupe list jobs --json --job " + id))
                .at("/jobs/0");
    }

    /** With the late client of prrte#265. */
    @Test
    void aJobOutlivesItsHeadAndItsOutcomeLogAndFolderAreThereForALateClient() throws Exception {
        Files.writeString(Files.createDirectories(folder.resolve("data/in")).resolve("word"), "ab");
        String id = shell.output("troupe submit --working-dir data --env a.suffix=c App.java x.jar $PWD/go --help")
                .strip();
        Shell follower = new Shell(Files.createDirectory(folder.resolve("follower")), shell.home(), shell.cluster());
        Process following = follower.start("exec troupe logs -f " + id);
        String first = "job " + id + " [x.jar, " + folder.resolve("go") + ", --help]\n";
        await("the log is followed", () -> follower.read("stdout").equals(first));

        head.kill();
        startHead();
        assertEquals("running", listed(id).get("state").asText());
        assertMentions(shell.output("troupe status"), "1 process");
        Files.createFile(folder.resolve("go"));

        assertEquals(new Shell.Ended(0, first + "done\n", ""), follower.await(following));
        stop();
        startHead();
        assertEquals(3, shell.run("troupe wait --output results " + id).code());
        assertEquals("abc".repeat(100_000), shell.read("results/out"));
        assertEquals(first + "done\n", shell.output("troupe logs " + id));
        assertEquals(3, listed(id).get("exitCode").asInt());
        assertMentions(shell.run("troupe wait 000000000000").err(), "no head has a submitted job 000000000000");
    }

    @Test
    void aJobThatIgnoresSigtermIsKilledWithItsChildrenByStopOrByItsHeadsEnd() throws Exception {
        String id = shell.output("troupe submit App.java stubborn $PWD/first").strip();
        shell.output("troupe submit App.java stubborn $PWD/second");
        List<ProcessRecord> first = shell.awaitProcesses("first", 2);
        List<ProcessRecord> second = shell.awaitProcesses("second", 2);

        assertEquals("stopped " + id + "\n", shell.output("troupe stop " + id));
        Shell.awaitEnd(first);
        assertEquals(137, shell.run("troupe wait " + id).code());
        assertEquals("got SIGTERM\n", shell.output("troupe logs " + id));
        assertTrue(second.getFirst().isAlive());

        stop();
        Shell.awaitEnd(second);
    }
}
