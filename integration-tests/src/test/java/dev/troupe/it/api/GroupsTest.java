package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorDiedException;
import dev.troupe.ActorHandle;
import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.GroupBuilder;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import dev.troupe.UnschedulableException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class GroupsTest extends OnEmbeddedCluster {
    private static double freeCpus() {
        return cluster().nodes().getFirst().available().get("CPU");
    }

    @Test
    void aGroupKeepsItsResourcesForTheWorkInIt() {
        try (PlacementGroup group =
                cluster().group().bundles(2, Resources.cpus(1)).reserve()) {
            group.ready().get();
            assertEquals(0, freeCpus());
            assertEquals("local", group.bundle(1).node().orElseThrow().name());

            Ref<Integer> outside = cluster().submit(() -> 0);
            assertEquals(1, cluster().task().in(group).submit(() -> 1).get());
            assertEquals(
                    2,
                    cluster()
                            .actor()
                            .cpus(1)
                            .in(group.bundle(1))
                            .spawn(() -> "ab")
                            .call(String::length)
                            .get());
            assertTrue(
                    outside.explain()
                            .contains("CPU is short on 1 of the 1 node that could hold it, and is held by group "
                                    + group.id()),
                    outside.explain());

            group.close();
            assertEquals(0, outside.get());
        }
    }

    @Test
    void aGroupThatDoesNotFitYetReservesNothing() {
        try (PlacementGroup first = cluster().group().bundle(Resources.cpus(1)).reserve();
                PlacementGroup second =
                        cluster().group().bundles(2, Resources.cpus(1)).reserve()) {
            first.ready().get();
            Ref<Void> ready = second.ready();
            Eventually.holds(
                    "the second group waits for CPUs", () -> ready.explain().contains("held by group " + first.id()));
            assertEquals(1, freeCpus());
            assertEquals(Optional.empty(), second.bundle(0).node());

            first.close();
            ready.get();
        }
    }

    @Test
    void childrenInheritTheGroupAndBorrowInsideIt() {
        try (PlacementGroup group = cluster().group().bundle(Resources.cpus(2)).reserve()) {
            Ref<Integer> parent = cluster()
                    .task()
                    .cpus(2)
                    .in(group)
                    .submit(() -> Cluster.current().submit(() -> 3).get());
            assertEquals(3, parent.get());
        }
    }

    @Test
    void aRequestLargerThanItsBundleFailsAndNamesTheWayOut() {
        try (PlacementGroup group =
                cluster().group().bundle(Resources.cpus(0.5)).reserve()) {
            TaskBuilder inside = cluster().task().cpus(0.5).in(group.bundle(0));
            assertMentions(
                    assertThrows(UnschedulableException.class, inside.cpus(1).submit(() -> 1)::get),
                    "bundle 0",
                    "0.5",
                    "outsideGroup()");
            assertMentions(
                    assertThrows(
                            TaskFailedException.class,
                            inside.submit(
                                    () -> Cluster.current().submit(() -> 1).get())::get),
                    "outsideGroup()");
            assertEquals(
                    1,
                    inside.submit(() -> Cluster.current()
                                    .task()
                                    .outsideGroup()
                                    .submit(() -> 1)
                                    .get())
                            .get());
        }
    }

    @Test
    void closingAGroupEndsWhatRunsAndWaitsInIt() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        PlacementGroup group = cluster().group().bundle(Resources.cpus(1)).reserve();
        TaskBuilder inside = cluster().task().in(group);
        ActorHandle<String> actor = cluster().actor().restarts(3).in(group).spawn(() -> "a");
        actor.ready().get();
        Ref<Void> running = inside.run(() -> {
            started.raise();
            never.await();
        });
        Ref<Void> queued = inside.run(() -> {});
        started.await();

        cluster().run(group::close).get();
        for (Ref<?> ref : List.of(running, queued, inside.run(() -> {}), group.ready())) {
            assertMentions(assertThrows(CancelledException.class, ref::get), "was closed");
        }
        assertMentions(assertThrows(ActorDiedException.class, actor.call(String::length)::get), "was closed");
    }

    @Test
    void aNameIsUniqueUntilItsGroupIsClosed() {
        GroupBuilder named = cluster().group().named("crew").bundle(Resources.cpus(1));
        try (PlacementGroup group = named.reserve()) {
            assertMentions(assertThrows(IllegalArgumentException.class, named::reserve), "crew");
            assertEquals(
                    group,
                    cluster()
                            .submit(() -> Cluster.current().findGroup("crew").orElseThrow())
                            .get());
        }
        assertEquals(Optional.empty(), cluster().findGroup("crew"));
        try (PlacementGroup again = named.detached().reserve()) {
            assertEquals(1, cluster().task().in(again).submit(() -> 1).get());
        }
    }

    /** ray#50959. */
    @Test
    void anImpossibleGroupFailsAndHoldsUpNothing() {
        PlacementGroup impossible = cluster()
                .group()
                .strategy(Strategy.STRICT_SPREAD)
                .bundles(2, Resources.cpus(1))
                .reserve();
        Ref<Integer> inside = cluster().task().in(impossible).submit(() -> 1);
        try (PlacementGroup possible =
                cluster().group().bundle(Resources.cpus(2)).reserve()) {
            possible.ready().get();
        }
        assertMentions(
                assertThrows(UnschedulableException.class, impossible.ready()::get), "STRICT_SPREAD needs 2 nodes");
        assertThrows(UnschedulableException.class, inside::get);
    }

    @Test
    void senselessGroupsAreRefused() {
        GroupBuilder group = cluster().group();
        assertMentions(assertThrows(IllegalArgumentException.class, group::reserve), "bundles", "has 0");
        assertMentions(assertThrows(IllegalArgumentException.class, () -> group.bundle(Resources.cpus(0))), "empty");
        try (PlacementGroup one = group.bundle(Resources.cpus(1)).reserve()) {
            assertMentions(assertThrows(IndexOutOfBoundsException.class, () -> one.bundle(1)), "no bundle 1");
        }
    }
}
