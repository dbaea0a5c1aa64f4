package dev.troupe.internal.benchmarks;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Kills and restarts a sole head under a checked workload, on a machine that spinning processes keep busy. Nothing may be
 * retried or restarted, so a false death shows. The environment's {@code RESTARTS} and {@code SPINNERS} say how many.
 */
final class HeadRestarts {
    static final String NAME = "head_restarts";
    private static final List<String> NODES = List.of("a", "b");
    private static final Duration HANG = Duration.ofMinutes(8);
    private static final int LONGEST_PAUSE_MS = 5000;

    private enum Fault {
        WRONG_ANSWERS,
        FAILED_CALLS,
        HANGS,
        FALSE_DEATHS
    }

    static final class Counter {
        private long count;

        long next() {
            return ++count;
        }
    }

    private final List<Fault> faults = new CopyOnWriteArrayList<>();
    private final AtomicInteger rounds = new AtomicInteger();
    private final List<Double> recoveries = new ArrayList<>();
    private volatile boolean stopping;

    private HeadRestarts() {}

    static void run(Bench bench) throws IOException {
        HeadRestarts run = new HeadRestarts();
        List<Process> spinners = new ArrayList<>();
        try (Nodes nodes = new Nodes()) {
            nodes.add("--cpus=0", "--name=head");
            for (String name : NODES) {
                nodes.add("--cpus=1", "--name=" + name, "--resource=" + name + "=1");
            }
            try (Cluster cluster = Cluster.connect(Nodes.address(1))) {
                List<ActorHandle<Counter>> counters = NODES.stream()
                        .map(name -> cluster.actor()
                                .resource(name, 1)
                                .named("counter-" + name)
                                .detached()
                                .spawn(Counter::new))
                        .toList();
                counters.forEach(counter -> counter.ready().get(HANG));
                for (int i = 0; i < size("SPINNERS"); i++) {
                    spinners.add(spinner());
                }
                run.restartUnderLoad(bench, nodes, cluster, counters);
                // A node that is told to stop waits for its actors.
                if (run.faults.isEmpty()) {
                    counters.forEach(ActorHandle::kill);
                }
            } finally {
                spinners.forEach(Process::destroyForcibly);
            }
        }
        run.report(bench);
    }

    private static int size(String variable) {
        String text = System.getenv().getOrDefault(variable, "30");
        if (!text.matches("[0-9]{1,4}")) {
            throw new IllegalArgumentException(variable + " needs a count, not '" + text + "'");
        }
        return Integer.parseInt(text);
    }

    /** It also ends by itself if this process is killed. */
    private static Process spinner() throws IOException {
        return new ProcessBuilder("sh", "-c", "while kill -0 $PPID 2>/dev/null; do :; done").start();
    }

    private void restartUnderLoad(Bench bench, Nodes nodes, Cluster cluster, List<ActorHandle<Counter>> counters) {
        Set<String> members = others(cluster);
        Thread.ofPlatform().daemon().start(() -> work(cluster, counters));
        SplittableRandom random = new SplittableRandom(0);
        for (int i = 1; i <= size("RESTARTS") && faults.isEmpty(); i++) {
            Usage.pause(Duration.ofMillis(random.nextInt(LONGEST_PAUSE_MS)));
            recoveries.add(bench.timed(() -> within("a restart", () -> {
                nodes.restartHead();
                checkAsNewJob(counters);
                for (int enough = rounds.get() + 2; rounds.get() < enough && faults.isEmpty(); ) {
                    Usage.pause(Duration.ofMillis(50));
                }
            })));
            if (IntStream.rangeClosed(1, NODES.size())
                    .anyMatch(node -> !nodes.process(node).isAlive())) {
                note(Fault.FALSE_DEATHS, "a node has exited");
            } else if (faults.isEmpty()) {
                within("a listing", () -> {
                    while (others(cluster).size() < members.size()) {
                        Usage.pause(Duration.ofMillis(200));
                    }
                });
            }
            System.err.printf("restart %d took %.1f s; %d rounds so far%n", i, recoveries.getLast(), rounds.get());
        }
        stopping = true;
    }

    private static Set<String> others(Cluster cluster) {
        return cluster.nodes().stream()
                .filter(node -> NODES.contains(node.name()))
                .map(NodeInfo::id)
                .collect(Collectors.toSet());
    }

    /** The new head must know the actors by name, and give a new job both nodes. */
    private void checkAsNewJob(List<ActorHandle<Counter>> counters) {
        try (Cluster fresh = connectToHead()) {
            for (int i = 0; i < NODES.size(); i++) {
                var found = fresh.findActor("counter-" + NODES.get(i), Counter.class);
                if (found.isEmpty() || !found.get().id().equals(counters.get(i).id())) {
                    note(Fault.FALSE_DEATHS, "the actor on " + NODES.get(i) + " is no longer known");
                } else {
                    check(found.get().call(counter -> counter.count >= 0).get(), "a new job's call");
                }
            }
            check(fresh.submit(() -> 6 * 7).get() == 42, "a new job's task");
        }
    }

    /** Connecting gives up after ten seconds, as documented, and a starved head may need more. */
    private static Cluster connectToHead() {
        while (true) {
            try {
                return Cluster.connect(Nodes.address(0));
            } catch (ClusterUnavailableException e) {
                System.err.println("connecting again: " + e.getMessage());
            }
        }
    }

    private void work(Cluster cluster, List<ActorHandle<Counter>> counters) {
        while (!stopping && faults.isEmpty()) {
            int round = rounds.get() + 1;
            within("round " + round, () -> round(cluster, counters, round));
            rounds.set(round);
        }
    }

    private void round(Cluster cluster, List<ActorHandle<Counter>> counters, int round) {
        for (ActorHandle<Counter> counter : counters) {
            check(counter.call(Counter::next).get() == 2L * round - 1, "a call");
            long fromTask = cluster.task()
                    .retries(0)
                    .submit(() -> counter.call(Counter::next).get())
                    .get();
            check(fromTask == 2L * round, "a task's call");
        }
        Ref<int[]> large = cluster.task()
                .retries(0)
                .spread()
                .submit(() -> IntStream.range(round, round + 250_000).toArray());
        Ref<Long> sum = cluster.task()
                .retries(0)
                .spread()
                .submit(numbers -> Arrays.stream(numbers).asLongStream().sum(), large);
        check(sum.get() == 250_000L * round + 250_000L * 249_999 / 2, "a sum");
        large.release();
    }

    private void check(boolean right, String what) {
        if (!right) {
            note(Fault.WRONG_ANSWERS, what + " gave a wrong result");
        }
    }

    private void within(String what, Runnable step) {
        try {
            CompletableFuture.runAsync(step, Thread.ofPlatform().daemon()::start)
                    .get(HANG.toSeconds(), TimeUnit.SECONDS);
        } catch (TimeoutException _) {
            note(Fault.HANGS, what + " has not ended in " + HANG.toMinutes() + " minutes");
        } catch (ExecutionException e) {
            note(Fault.FAILED_CALLS, what + " failed: " + e.getCause());
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    private void note(Fault fault, String what) {
        if (!stopping) {
            System.err.println(NAME + ": " + what);
            faults.add(fault);
        }
    }

    private void report(Bench bench) {
        bench.report(NAME, recoveries.size(), "restarts");
        bench.report(NAME + "_rounds", rounds.get(), "count");
        if (!recoveries.isEmpty()) {
            bench.report(
                    NAME + "_recovery",
                    recoveries.stream().mapToDouble(seconds -> seconds).toArray(),
                    "s");
        }
        for (Fault fault : Fault.values()) {
            long count = faults.stream().filter(fault::equals).count();
            bench.report(NAME + "_" + fault.name().toLowerCase(Locale.ROOT), (double) count, "count");
        }
        if (!faults.isEmpty()) {
            throw new IllegalStateException(NAME + " stopped at its first fault");
        }
    }
}
