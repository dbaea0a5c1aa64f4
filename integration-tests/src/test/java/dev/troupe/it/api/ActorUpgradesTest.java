package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.ActorHandle;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import dev.troupe.TaskFailedException;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ActorUpgradesTest extends OnEmbeddedCluster {
    static final class Counter implements Checkpointed<Long> {
        final int step;
        long count;
        boolean saves = true;

        Counter(int step) {
            this.step = 100 / step;
        }

        long next() {
            return count += step;
        }

        @Override
        public Long save() {
            if (!saves) {
                throw new IllegalStateException("not now");
            }
            return count;
        }

        @Override
        public void restore(Long state) {
            count = state;
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anActorKeepsItsStateAndGoesOnAsItWasIfItsUpgradeFails(boolean detached) {
        ActorHandle<Counter> counter =
                (detached ? cluster().actor().detached() : cluster().actor()).spawn(() -> new Counter(100));
        assertEquals(1, counter.call(Counter::next).get());

        counter.upgrade(() -> new Counter(10)).get();
        assertEquals(11, counter.call(Counter::next).get());

        assertMentions(assertThrows(TaskFailedException.class, counter.upgrade(() -> new Counter(0))::get), "by zero");
        assertEquals(21, counter.call(Counter::next).get());

        counter.call(c -> c.saves = false).get();
        assertMentions(assertThrows(TaskFailedException.class, counter.upgrade(() -> new Counter(1))::get), "not now");
        assertEquals(31, counter.call(Counter::next).get());

        counter.kill();
        assertThrows(TaskFailedException.class, counter.upgrade(() -> new Counter(1))::get);
    }

    @Test
    void upgradesOfADetachedActorKeepTheirOrder() {
        ActorHandle<Counter> counter =
                cluster().actor().named("in order").detached().spawn(() -> new Counter(100));
        Ref.getAll(IntStream.rangeClosed(1, 4)
                .mapToObj(step -> counter.upgrade(() -> new Counter(step)))
                .toList());
        assertEquals(25, counter.call(it -> it.step).get());
        counter.kill();
    }

    @Test
    void ofSeveralWhoFindOrSpawnOneSpawns() {
        Task<ActorHandle<Counter>> find =
                () -> Cluster.current().actor().named("one").findOrSpawn(Counter.class, () -> new Counter(100));
        List<ActorHandle<Counter>> found =
                Ref.getAll(Stream.generate(() -> cluster().task().cpus(0).submit(find))
                        .limit(8)
                        .toList());

        assertEquals(1, Set.copyOf(found).size());
        assertThrows(
                IllegalArgumentException.class,
                () -> cluster().actor().findOrSpawn(Counter.class, () -> new Counter(1)));
        found.getFirst().kill();
    }

    @Test
    void detachedActorsShareAJvmKeepTheirOwnJobsAndPartAfterACrash() {
        List<ActorHandle<Object>> actors = Stream.generate(() ->
                        cluster().actor().detached().restarts(1).callRetries(1).<Object>spawn(Object::new))
                .limit(3)
                .toList();
        assertEquals(
                1,
                actors.stream()
                        .map(actor -> actor.call(_ -> pid()).get())
                        .distinct()
                        .count());
        assertEquals(
                3,
                actors.stream()
                        .map(actor -> actor.call(_ -> Cluster.current().jobId()).get())
                        .distinct()
                        .count());

        long shared = actors.getFirst().call(_ -> pid()).get();
        actors.getFirst().kill();
        assertEquals(
                List.of(shared, 2),
                actors.getLast()
                        .call(_ ->
                                List.of(pid(), Cluster.current().submit(() -> 2).get()))
                        .get());

        ProcessHandle.of(shared).orElseThrow().destroyForcibly();
        Eventually.hasExited(shared);
        long apart = actors.get(1).call(_ -> pid()).get();
        assertNotEquals(apart, actors.getLast().call(_ -> pid()).get());
        ProcessHandle.of(apart).orElseThrow().destroyForcibly();
        Eventually.hasExited(apart);
        assertNotEquals(apart, actors.get(1).call(_ -> pid()).get());
        actors.forEach(ActorHandle::kill);
    }
}
