package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class PipelineTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head").cpus(2));

    @TempDir
    Path folder;

    private static Set<String> stepsIn(String log, String verb) {
        return log.lines()
                .filter(line -> line.contains(verb + " "))
                .map(line -> line.substring(line.indexOf(verb + " ") + verb.length()))
                .collect(Collectors.toSet());
    }

    @Test
    void thePipelineKilledMidwayRepeatsNoFinishedStep() throws Exception {
        Shell shell = new Shell(folder, nodes);
        Path texts = Files.createDirectory(folder.resolve("texts"));
        for (int number = 1; number <= 3; number++) {
            Files.writeString(
                    texts.resolve(number + ".txt"), ("One two, two " + "three ".repeat(number) + "\n").repeat(20_000));
        }
        String run = "exec troupe run '" + Program.CHECKOUT.resolve("examples/Pipeline.java") + "' texts 0.3";

        Process killed = shell.start(run);
        await(
                "some steps have finished",
                () -> stepsIn(shell.read("stderr"), "finished").size() >= 2);
        killed.destroyForcibly();
        Set<String> finished = stepsIn(shell.await(killed).err(), "finished");
        Shell.Ended again = shell.run(run);

        assertEquals("120000 three\n120000 two\n60000 one\n", again.out().replaceAll("(?m)^ +", ""), again::toString);
        Set<String> repeated = stepsIn(again.err(), "running");
        assertTrue(
                !repeated.isEmpty() && Collections.disjoint(finished, repeated), () -> finished + " and " + repeated);
        assertEquals(Set.of(), stepsIn(shell.run(run).err(), "running"));
    }

    @Test
    void aLaterRunMissesWhereAnInheritedVariableOrCodeInAnArgumentHasChangedAndNowhereElse() throws Exception {
        Shell shell = new Shell(folder, nodes.home(), "local");
        String app = """
                import dev.troupe.*;
                record Rule() { int rate() { return %d; } }
                void main() throws IOException {
                    try (Cluster cluster = Cluster.open()) {
                        TaskBuilder cached = cluster.task().cached("1");
                        var set = Set.of("a", "b", "c", "d", "e", "f", "g");
                        var map = cluster.put(Map.of(1, set, 2, set, 3, set, 4, set, 5, set, 6, set));
                        IO.print(cached.submit(given -> given.size() * set.size(), map).get() + " ");
                        IO.print(cached.submit(Rule::rate, cluster.put(new Rule())).get() + " ");
                        IO.print(cached.submit(() -> System.getenv("SCALE")).get() + " ");
                        Command echo = Command.of("sh", "-c", "printf $SCALE").stdoutTo("out");
                        cached.command(echo).file("out").get().open().transferTo(System.out);
                        System.out.flush();
                    }
                }
                """;
        Files.writeString(folder.resolve("App.java"), app.formatted(2));
        shell.output("SCALE=1 troupe run App.java");

        Shell.Ended same = shell.run("SCALE=1 SSH_TTY=other troupe run App.java");
        assertEquals("42 2 1 1", same.out());
        assertTrue(same.err().contains("4 of 4 cached tasks came from the cache"), same::err);

        Files.writeString(folder.resolve("App.java"), app.formatted(20));
        Shell.Ended changed = shell.run("SCALE=2 troupe run App.java");
        assertEquals("42 20 2 2", changed.out());
        assertTrue(changed.err().contains("1 of 4 cached tasks came from the cache"), changed::err);
    }

    @Test
    void theCacheKnowsALambdaByItsCodeAndNotByItsPlaceAndCanBeIgnored() throws Exception {
        Shell shell = new Shell(folder, nodes);
        String app = """
                import dev.troupe.*;
                %s
                static String answer() { return "%s " + UUID.randomUUID(); }
                void main() {
                    try (Cluster cluster = Cluster.open()) {
                        IO.println(cluster.task().cached("1").submit(() -> answer()).get());
                    }
                }
                """;
        Files.writeString(folder.resolve("App.java"), app.formatted("", "old"));
        String first = shell.output("troupe run App.java");
        assertNotEquals(first, shell.output("troupe run --no-cache App.java"));

        Files.writeString(
                folder.resolve("App.java"), app.formatted("\n\nstatic String other() { return \"unused\"; }", "old"));
        assertEquals(first, shell.output("troupe run App.java"));

        Files.writeString(folder.resolve("App.java"), app.formatted("", "new"));
        assertTrue(shell.output("troupe run App.java").startsWith("new "));
    }
}
