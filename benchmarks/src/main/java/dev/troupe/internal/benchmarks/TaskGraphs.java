package dev.troupe.internal.benchmarks;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The workloads of many tasks or actors that belong together. */
final class TaskGraphs {
    private TaskGraphs() {}

    static List<Ref<Void>> empty(Cluster cluster, int count) {
        List<Ref<Void>> refs = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            refs.add(cluster.run(() -> {}));
        }
        return refs;
    }

    static void actorCreate(Bench bench, Cluster cluster) {
        bench.rate("actor_create", () -> actors(cluster, 10), 10, "actors/s");
    }

    /** They are killed at once, as Python's reference counting does for the peers. */
    static void actors(Cluster cluster, int count) {
        List<ActorHandle<OneNode.Pinger>> actors = Stream.generate(
                        () -> cluster.<OneNode.Pinger>spawn(OneNode.Pinger::new))
                .limit(count)
                .toList();
        Ref.getAll(actors.stream().map(actor -> actor.run(OneNode.Pinger::ping)).toList());
        actors.forEach(ActorHandle::kill);
    }

    static void wait1k(Bench bench, Cluster cluster) {
        bench.duration("wait_1k", () -> {
            int done = 0;
            for (var _ : Ref.asCompleted(empty(cluster, OneNode.BATCH))) {
                done++;
            }
            Bench.check(done == OneNode.BATCH, "the wait");
        });
    }

    static void chain1k(Bench bench, Cluster cluster) {
        bench.duration("chain_1k", () -> chain(cluster, OneNode.BATCH));
    }

    static void chain(Cluster cluster, int length) {
        Ref<Integer> value = cluster.put(0);
        for (int i = 0; i < length; i++) {
            value = cluster.submit(n -> n + 1, value);
        }
        Bench.check(value.get() == length, "the chain");
    }

    static void nestedFib(Bench bench, Cluster cluster) {
        Runnable run = () -> Bench.check(cluster.submit(() -> fib(8)).get() == 21, "fib");
        Usage.peak(bench, "nested_fib", () -> {
            bench.report("nested_fib_first", bench.timed(run), "s");
            bench.report("nested_fib", bench.sample(() -> bench.timed(run)), "s");
        });
    }

    private static int fib(int n) {
        if (n < 2) {
            return n;
        }
        Ref<Integer> first = Cluster.current().submit(() -> fib(n - 1));
        Ref<Integer> second = Cluster.current().submit(() -> fib(n - 2));
        return first.get() + second.get();
    }

    static void queue100k(Bench bench, Cluster cluster) {
        Ref.getAll(empty(cluster, OneNode.BATCH));
        Usage.peak(
                bench,
                "queue_100k",
                () -> bench.report("queue_100k", bench.timed(() -> Ref.getAll(empty(cluster, 100_000))), "s"));
    }
}
