package dev.troupe.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskFailedException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class TestClusterTest {
    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(NodeConfig.head("head"));

    @Test
    void anActorAndAValueThatAreLeftOnTheClusterAreFound() {
        Cluster cluster = nodes.connect();
        Ref<byte[]> value = cluster.put(new byte[1 << 20]);
        ActorHandle<Object> actor =
                cluster.actor().named("forgotten").detached().spawn(Object::new);
        actor.ready().get();
        assertEquals(1 << 20, value.get().length);

        TestCluster.await(
                "both are reported",
                () -> leftovers().contains("ACTOR") && leftovers().contains("in the store of head"));
        actor.kill();
    }

    private static String leftovers() {
        return String.valueOf(
                assertThrows(AssertionError.class, () -> Leftovers.assertNone(nodes.site(), Duration.ZERO))
                        .getMessage());
    }

    @Test
    void theReportOfAFailureHasTheStoryOfTheFailedTaskAndTheNodesLog() {
        Ref<Integer> failed = nodes.connect().submit(() -> Integer.parseInt("many"));
        assertThrows(TaskFailedException.class, failed::get);

        String report = nodes.report("a test");

        assertTrue(report.contains(failed.id()) && report.contains("The node is ready"), report);
    }

    @Test
    void aNodeThatCannotStartSaysWhy() {
        var refusal = assertThrows(
                IllegalStateException.class,
                () -> nodes.add(NodeConfig.node("odd").jvmOptions("-XX:+Nonsense")));
        assertTrue(refusal.getMessage().contains("Unrecognized VM option 'Nonsense'"), refusal::getMessage);
    }

    @Test
    void aSecondNodeOfOneNameAndALateHeadAreRefused() {
        assertThrows(IllegalArgumentException.class, () -> nodes.add(NodeConfig.node("head")));
        assertThrows(IllegalArgumentException.class, () -> nodes.add(NodeConfig.head("late")));
    }

    @Test
    void aKilledTestLeavesNoProcessOrFileEvenOfAPausedNodeAndWorker() throws IOException {
        Process test = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Doomed.class.getName())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (var output = test.inputReader(StandardCharsets.UTF_8)) {
            Path home = Path.of(output.readLine());
            assertTrue(Files.isDirectory(home), home::toString);
            List<ProcessHandle> started = test.descendants().toList();
            assertTrue(started.size() >= 3, started::toString);

            test.destroyForcibly();

            TestCluster.await("its processes end", () -> started.stream().noneMatch(Site::isRunning));
            TestCluster.await("its folder goes", () -> !Files.exists(home.getParent()));
        } finally {
            test.destroyForcibly();
        }
    }

    static final class Doomed {
        public static void main(String[] args) throws IOException {
            TestCluster own = TestCluster.of(NodeConfig.head("head"));
            own.beforeEach(null);
            try (Cluster cluster = own.connect()) {
                cluster.actor()
                        .detached()
                        .named("sleeper")
                        .spawn(Object::new)
                        .ready()
                        .get();
            }
            own.node("head").workers().forEach(TestWorker::pause);
            own.node("head").pause();
            System.out.println(own.home());
            System.in.readAllBytes();
        }
    }
}
