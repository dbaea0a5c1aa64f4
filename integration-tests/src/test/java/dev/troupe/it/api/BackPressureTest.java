package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.Test;

class BackPressureTest extends OnEmbeddedCluster {
    /** The producer has all the CPUs, so nothing of its work finishes unless it lends them while it is held. */
    @Test
    void aProducerStaysNearItsConsumersAndLendsThemItsCpus() {
        int tasks = 2000;
        Ref<Integer> mostAhead = cluster().task().cpus(2).submit(() -> {
            Deque<Ref<Integer>> unfinished = new ArrayDeque<>();
            int most = 0;
            for (int i = 0; i < tasks; i++) {
                byte[] record = new byte[50_000];
                unfinished.add(Cluster.current().submit(() -> record.length));
                unfinished.removeIf(Ref::isDone);
                most = Math.max(most, unfinished.size());
            }
            Ref.getAll(unfinished);
            return most;
        });

        assertTrue(mostAhead.get() < 0.8 * tasks, mostAhead.get() + " tasks were unfinished at once");
    }
}
