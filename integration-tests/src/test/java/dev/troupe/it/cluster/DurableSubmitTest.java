package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.assertMentions;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.troupe.internal.process.ScratchFolders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The cluster's part in durable jobs, on one head that the tests share. */
@Tag("slow")
class DurableSubmitTest {
    /** Notes its process in the file that it is given, and then does what the next argument says. */
    private static final String APP = """
            import dev.troupe.*;
            void main(String[] args) throws Exception {
                Path starts = Path.of(args[0]);
                String step = args[Math.min(args.length - 1, 1 + (Files.exists(starts) ? Files.readAllLines(starts).size() : 0))];
                IO.println(step + " " + System.getenv("WORD"));
                Files.createFile(Path.of("new"));
                Cluster cluster = step.startsWith("open") ? Cluster.open() : null;
                if (step.equals("open-name")) {
                    cluster.actor().named("taken").cpus(1).spawn(() -> new StringBuilder()).call(text -> text.length()).get();
                }
                Files.writeString(starts, ProcessHandle.current().pid() + "\\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                if (step.equals("open-work")) {
                    int draw = Files.readAllLines(starts).size();
                    cluster.submit(() -> draw).get();
                }
                if (step.equals("open-crash") || step.equals("open-work")) {
                    new ProcessBuilder("sh", "-c", "kill -9 $PPID").start();
                }
                if (step.startsWith("exit")) {
                    Files.writeString(Path.of("out"), Files.readString(Path.of("in")) + step);
                    System.exit(Integer.parseInt(step.substring(4)));
                }
                Thread.sleep(600_000);
            }
            """;

    @TempDir
    static Path folder;

    private static CommandHeads heads;
    private static Shell shell;

    @BeforeAll
    static void start() throws IOException {
        heads = new CommandHeads(folder, 1, Map.of(), "--cpus=1", "--object-store-memory=16m");
        shell = heads.shell("user");
        Files.writeString(shell.folder().resolve("App.java"), APP);
        Files.writeString(Files.createDirectory(shell.folder().resolve("data")).resolve("in"), "shipped ");
    }

    @AfterAll
    static void stop() throws Exception {
        heads.close();
    }

    private static String submit(String id, String steps) {
        return "troupe submit --durable --id='" + id + "' --working-dir data --env WORD=hi App.java $PWD/" + steps;
    }

    /** Waits until so many drivers have started, and returns the last. */
    private static ProcessHandle driver(String file, int number) {
        await(
                "driver " + number + " has started",
                () -> shell.read(file).lines().count() == number);
        return ProcessHandle.of(Long.parseLong(shell.read(file).lines().toList().getLast()))
                .orElseThrow();
    }

    /** What a supervisor has yet to read from its driver goes with it if it is killed. */
    private static void awaitLogged(String id, String text) {
        await("the log has " + text, () -> {
            try {
                return shell.output("troupe logs '" + id + "'").contains(text);
            } catch (IOException | InterruptedException e) {
                throw new AssertionError(e);
            }
        });
    }

    private static long storedBytes() throws IOException {
        try (Stream<Path> files = Files.walk(heads.stateOf("h1").resolve("storage"))) {
            return files.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }

    @Test
    void aJobOutlivesItsDriverItsSupervisorAndItsHeadUntilItExits() throws Exception {
        String id = "../a b/ü";
        String submit = submit(id, "a open-name open-name wait wait wait exit137");
        assertEquals(id + "\n" + id + "\n", shell.output(submit + " & " + submit + "; wait"));
        Shell follower = heads.shell("follower");
        Process following = follower.start("exec troupe logs -f '" + id + "'");

        ProcessHandle first = driver("a", 1);
        JsonNode listed = heads.job(id);
        assertEquals(
                List.of(id, "running", System.getProperty("user.name"), "1", "h1", Long.toString(first.pid())),
                Stream.of("/id", "/state", "/owner", "/attempts", "/driver/node", "/driver/pid")
                        .map(field -> listed.at(field).asText())
                        .toList());
        assertMentions(listed.get("command").asText(), "App.java", "exit137");
        first.destroyForcibly();
        driver("a", 2).destroy();
        ProcessHandle third = driver("a", 3);
        awaitLogged(id, "signal 15\nwait hi");
        third.parent().orElseThrow().destroyForcibly();

        ProcessHandle fourth = driver("a", 4);
        heads.kill("h1");
        heads.start("h1");
        assertEquals(fourth, heads.awaitDriver(id).orElseThrow());
        heads.stop("h1");
        heads.start("h1");

        ProcessHandle fifth = driver("a", 5);
        awaitLogged(id, "head was stopped\nwait hi");
        heads.kill("h1");
        fifth.parent().orElseThrow().destroyForcibly();
        heads.start("h1");

        assertEquals(
                137, shell.run("troupe wait --output a-results '" + id + "'").code());
        assertEquals("shipped exit137", shell.read("a-results/out"));
        assertEquals("""
                open-name hi
                troupe: attempt 2 begins, as its driver was killed by signal 9
                open-name hi
                troupe: attempt 3 begins, as its driver was killed by signal 15
                wait hi
                troupe: attempt 4 begins, as its driver's supervisor was killed
                wait hi
                troupe: attempt 5 begins, as its head was stopped
                wait hi
                troupe: attempt 6 begins, as its driver was lost with its head
                exit137 hi
                """, follower.await(following).out());
        assertEquals(id + "\n", shell.output(submit));
        assertEquals(6, heads.job(id).get("attempts").asInt());
    }

    @Test
    void aDetachedExperimentGoesOnFromItsCheckpointsThoughItsFolderIsLost() throws Exception {
        Shell tuner = heads.shell("tuner");
        Path notes = folder.resolve("iterations");
        CountingExperiment.write(tuner.folder(), "runs/first", notes);
        String id = tuner.output("troupe tune --detach --json experiment.yaml").strip();
        CountingExperiment.awaitPause(notes);
        ProcessHandle driver = heads.awaitDriver(id).orElseThrow();
        Path lost = Files.readSymbolicLink(Path.of("/proc/" + driver.pid() + "/cwd"));
        heads.kill("h1");
        driver.parent().orElseThrow().destroyForcibly();
        driver.destroyForcibly();
        driver.onExit().get();
        ScratchFolders.delete(lost.getParent());
        heads.start("h1");
        CountingExperiment.release(notes);

        CountingExperiment.check(tuner.output("troupe wait --output . " + id + " && troupe logs " + id), notes);
        assertEquals(
                9, tuner.read("runs/first/trial_00001/progress.csv").lines().count());
    }

    @Test
    void anExperimentsDirectoryThatTheProgramHasDeletedDoesNotComeBack() throws Exception {
        Files.writeString(shell.folder().resolve("Twice.java"), """
    import dev.troupe.*;
    import dev.troupe.tune.*;
    void main() throws Exception {
        try (Cluster cluster = Cluster.open()) {
            for (double loss : List.of(1.0, 2.0)) {
                IO.println(Experiment.of(trial -> trial.report(Map.of("loss", loss))).minimize("loss")
                        .directory(Path.of("runs")).quiet().run(cluster).best().orElseThrow().metric("loss"));
                new ProcessBuilder("rm", "-r", "runs").start().waitFor();
            }
        }
    }
    """);
        assertEquals("1.0\n2.0\n", shell.output("troupe logs -f $(troupe submit --durable Twice.java)"));
    }

    @Test
    void onlyCrashesWithNoNewResultUseUpTheTries() throws Exception {
        Shell.Ended ended = shell.run(submit("b", "b open-crash open-work open-crash") + " && troupe wait b");

        assertEquals(137, ended.code());
        assertMentions(ended.err(), "killed by signal 9", "5 attempts in a row");
        assertEquals(2 + 5, shell.read("b").lines().count());
    }

    @Test
    void aJobWaitsForItsStorageAndIsStoppedResumedAndRemoved() throws Exception {
        shell.output(submit("c", "c wait wait"));
        ProcessHandle first = driver("c", 1);
        assertMentions(shell.run("troupe resume c").err(), "job c is running");
        assertMentions(shell.run("troupe remove c").err(), "job c is running");

        Path storage = heads.stateOf("h1").resolve("storage");
        Path away = Files.move(storage, folder.resolve("away"));
        Files.createFile(storage);
        first.destroyForcibly();
        Shell waiter = heads.shell("waiter");
        Process waiting = waiter.start("exec troupe wait c");
        await("the wait says why", () -> waiter.read("stderr").contains("job c is held: "));
        assertMentions(heads.job("c").get("note").asText(), "held", storage.toString());
        Files.delete(storage);
        Files.move(away, storage);
        ProcessHandle second = driver("c", 2);

        assertEquals("stopped c\n", shell.output("troupe stop c"));
        assertEquals(143, waiter.await(waiting).code());
        assertFalse(second.isAlive());

        assertMentions(
                shell.output(
                        "troupe resume c App.java $PWD/c exit0 && troupe wait --output c-results c && troupe logs c"),
                "as the job was resumed\nexit0 hi\n");
        assertEquals("shipped exit0", shell.read("c-results/out"));
        long bytes = heads.job("c").get("storedBytes").asLong();
        long before = storedBytes();
        assertEquals("removed c\n", shell.output("troupe remove c"));
        assertEquals(before - bytes, storedBytes());
        assertEquals(2, shell.run("troupe list tasks --job c").code());
    }
}
