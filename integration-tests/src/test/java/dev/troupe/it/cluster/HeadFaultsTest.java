package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.members;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.it.cluster.Jobs.on;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Faults of a cluster's only head, to which the driver is attached, under a {@link Workload}. */
class HeadFaultsTest {
    private static final Set<String> ALL = Set.of("head", "a", "b");

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(head("head").cpus(0), node("a"), node("b"));

    @TempDir
    Path folder;

    @Test
    void theJobSurvivesTheHeadsDeathAndRestartAndATaskWithNoRetriesRunsExactlyOnce() {
        Workload job = new Workload(connect(nodes), "a");
        Gate gate = Gate.in(folder);
        Ref<Void> once = on("b", job.cluster).cpus(0).retries(0).run(gate::pass);
        Workload.Round round = job.hold(folder, "a", "b");
        await("the task with no retries runs", () -> !gate.arrivals().isEmpty());

        nodes.node("head").kill();
        round.release();
        Recovery recovery = new Recovery("the only head's death, counted from its restart");
        nodes.node("head").restart();
        recovery.reached("the head is ready");

        round.assertRight();
        recovery.reached("right answer");
        assertEquals("b", on("b", connect(nodes)).submit(Jobs::here).get());
        recovery.reached("a new job has run a task");
        gate.open();
        once.get();
        assertEquals(List.of("b"), gate.arrivals());
        job.assertActorIsIntact();
        assertEquals(ALL, members(job.cluster));
    }

    @Test
    @Tag("slow")
    void theJobSurvivesTheHeadPausedForTenSeconds() {
        Workload job = new Workload(connect(nodes), "a");
        Workload.Round round = job.hold(folder, "a", "b");

        Recovery recovery = new Recovery("pausing the head for 10 s");
        nodes.node("head").pause();
        round.release();
        recovery.outlast(Duration.ofSeconds(10));
        nodes.node("head").resume();

        round.assertRight();
        recovery.reached("right answer");
        job.flow(folder).assertRight();
        job.assertActorIsIntact();
        assertEquals(ALL, members(job.cluster));
    }

    @Test
    @Tag("slow")
    void aJobThatNeverKnewADetachedActorFindsAndCallsItWhileTheHeadIsDown() {
        var counter = connect(nodes).actor().named("counter").detached().spawn(() -> new AtomicInteger(6));
        counter.ready().get();
        Cluster stranger = connect(nodes);

        nodes.node("head").kill();

        var found = stranger.findActor("counter", AtomicInteger.class).orElseThrow();
        assertEquals(7, found.call(AtomicInteger::incrementAndGet).get());
        found = connect(nodes, "b").findActor("counter", AtomicInteger.class).orElseThrow();
        assertEquals(8, found.call(AtomicInteger::incrementAndGet).get());
        nodes.node("head").restart();
        assertEquals(8, counter.call(AtomicInteger::get).get());
        counter.kill();
    }

    /** ray#64349 */
    @Test
    @Tag("slow")
    void nodesAndActorsCarryOnThroughRestartAfterRestartOfTheHead() {
        Workload job = new Workload(connect(nodes), "a");
        for (int restart = 0; restart < 3; restart++) {
            Workload.Round round = job.hold(folder, "a", "b");
            round.release();
            Workload.Round another = job.flow(folder);
            nodes.node("head").restart();
            round.assertRight();
            another.assertRight();
        }
        job.assertActorIsIntact();
        assertEquals(ALL, members(job.cluster));
    }
}
