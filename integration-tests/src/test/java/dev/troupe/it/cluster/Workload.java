package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.MIB;
import static dev.troupe.it.cluster.Jobs.checksum;
import static dev.troupe.it.cluster.Jobs.numbers;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.Task;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** A job of nested tasks, large values and an actor with state, which a test can stop halfway to let a fault hit it. */
final class Workload {
    private static final int PARENTS = 8;

    final Cluster cluster;
    private final ActorHandle<Books> books;
    private final List<Integer> notes = new ArrayList<>();
    private int rounds;

    /** A parent may run twice, so its entry is keyed. The driver's notes must each arrive once, and in order. */
    static final class Books {
        final Map<Integer, Long> sums = new TreeMap<>();
        final List<Integer> notes = new ArrayList<>();
    }

    Workload(Cluster cluster, String actorsNode) {
        this.cluster = cluster;
        books = cluster.actor().resource(actorsNode, 1).named("books").spawn(Books::new);
        books.ready().get();
    }

    /** Starts a round, and returns once each of the nodes holds results of it and is in the middle of one of its tasks. */
    Round hold(Path folder, String... nodes) {
        Round round = new Round(Gate.in(folder));
        await("tasks run on " + List.of(nodes), () -> round.gate.arrivals().containsAll(List.of(nodes)));
        return round;
    }

    /** Starts a round that nothing holds up. */
    Round flow(Path folder) {
        Round round = new Round(Gate.in(folder));
        round.gate.open();
        return round;
    }

    /** Checks that the actor has all that it was ever told, and that the heads still know it by its name. */
    void assertActorIsIntact() {
        assertEquals(notes, books.call(kept -> kept.notes).get());
        assertEquals(
                expected(0, rounds * PARENTS),
                books.call(kept -> List.copyOf(kept.sums.values())).get());
        assertEquals(
                books.id(),
                cluster.findActor("books", Books.class).orElseThrow().id());
    }

    private static List<Long> expected(int from, int to) {
        return IntStream.range(from, to)
                .mapToObj(seed -> checksum(negated(numbers(seed, MIB))))
                .toList();
    }

    private static long[] negated(long[] numbers) {
        return LongStream.of(numbers).map(number -> -number).toArray();
    }

    private static Task<Long> parent(int seed, Gate gate, ActorHandle<Books> books) {
        return () -> {
            Cluster cluster = Cluster.current();
            Ref<long[]> made = cluster.submit(() -> numbers(seed, MIB));
            Ref<long[]> changed = cluster.submit(
                    numbers -> {
                        gate.pass();
                        return negated(numbers);
                    },
                    made);
            long sum = checksum(changed.get());
            books.run(kept -> kept.sums.put(seed, sum)).get();
            return sum;
        };
    }

    final class Round {
        private final Gate gate;
        private final int first = rounds++ * PARENTS;
        private final List<Ref<Long>> sums;

        private Round(Gate gate) {
            this.gate = gate;
            sums = IntStream.range(first, first + PARENTS)
                    .mapToObj(seed -> cluster.submit(parent(seed, gate, books)))
                    .toList();
            int note = first;
            notes.add(note);
            books.run(kept -> kept.notes.add(note));
        }

        /** Lets the round go on, without waiting for it. */
        void release() {
            gate.open();
        }

        void assertRight() {
            release();
            assertEquals(expected(first, first + PARENTS), Ref.getAll(sums));
        }
    }
}
