package dev.troupe.internal.benchmarks;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Calls among a head with no CPUs, where the driver is, and the nodes {@code a} and {@code b}, of two CPUs each. */
final class Mesh {
    /** Stands for all of {@link #CALLS} on the command line. */
    static final String NAME = "mesh";

    static final List<String> NODES = List.of("a", "b");

    /** Each route with one call at a time, and then with a batch. */
    static final List<String> CALLS = Stream.of(false, true)
            .flatMap(async -> Stream.of(Route.values()).map(route -> route.workload(async)))
            .toList();

    static final List<String> WORKLOADS = Stream.of(CALLS, List.of(ManyToMany.NAME), EntityCallRates.WORKLOADS)
            .flatMap(List::stream)
            .toList();

    private enum Route {
        /** From the driver to tasks on a. */
        REMOTE_TASKS,
        /** From the driver to an actor on a. */
        REMOTE_ACTOR,
        /** From a task on a to tasks on a. */
        NESTED_TASKS,
        /** From a task on a to an actor on a. */
        WORKER_ACTOR_NEAR,
        /** From a task on a to an actor on b. */
        WORKER_ACTOR_FAR;

        String workload(boolean async) {
            return name().toLowerCase(Locale.ROOT) + (async ? "_async" : "_sync");
        }
    }

    static final class Echo {
        int echo(int value) {
            return value;
        }
    }

    private Mesh() {}

    /** Runs those of {@link #WORKLOADS} that were chosen, in one job. */
    static void run(Bench bench, Options options) throws IOException {
        try (Network network = options.namespaces() ? Namespaces.join(NODES.size()) : Network.LOOPBACK;
                Nodes nodes = new Nodes(network)) {
            String head = nodes.add("--cpus=0", "--name=head");
            for (String node : NODES) {
                nodes.add("--cpus=2", "--name=" + node, "--resource=" + node + "=1000");
            }
            try (Cluster cluster = Cluster.builder()
                    .address(head)
                    .jvmOptions(options.workerJvm().toArray(String[]::new))
                    .open()) {
                for (boolean async : List.of(false, true)) {
                    for (Route route : Route.values()) {
                        if (options.only().contains(route.workload(async))) {
                            double[] rates = rates(cluster, route, options.windows(), async ? OneNode.BATCH : 1);
                            bench.report(route.workload(async), rates, "ops/s");
                        }
                    }
                }
                if (options.only().contains(ManyToMany.NAME)) {
                    ManyToMany.run(bench, cluster, options.windows());
                }
                if (options.only().stream().anyMatch(EntityCallRates.WORKLOADS::contains)) {
                    EntityCallRates.run(bench, cluster, options, nodes.state);
                }
            }
        }
    }

    private static double[] rates(Cluster cluster, Route route, Windows windows, int batch) {
        TaskBuilder onA = tasksOn(cluster, "a");
        if (route == Route.REMOTE_TASKS) {
            return taskRates(cluster, windows, batch);
        }
        if (route == Route.NESTED_TASKS) {
            return onA.submit(() -> taskRates(Cluster.current(), windows, batch))
                    .get();
        }
        ActorHandle<Echo> actor = actorOn(cluster, route == Route.WORKER_ACTOR_FAR ? "b" : "a");
        double[] rates = route == Route.REMOTE_ACTOR
                ? actorRates(actor, windows, batch)
                : onA.submit(() -> actorRates(actor, windows, batch)).get();
        actor.kill();
        return rates;
    }

    private static double[] taskRates(Cluster cluster, Windows windows, int batch) {
        TaskBuilder onA = tasksOn(cluster, "a");
        return windows.rates(batch, value -> onA.submit(() -> value));
    }

    private static double[] actorRates(ActorHandle<Echo> actor, Windows windows, int batch) {
        return windows.rates(batch, value -> call(actor, value));
    }

    static Ref<Integer> call(ActorHandle<Echo> actor, int value) {
        return actor.call(echo -> echo.echo(value));
    }

    static TaskBuilder tasksOn(Cluster cluster, String node) {
        return cluster.task().resource(node, 1);
    }

    static ActorHandle<Echo> actorOn(Cluster cluster, String node) {
        ActorHandle<Echo> actor = cluster.actor().cpus(0).resource(node, 1).spawn(Echo::new);
        actor.ready().get();
        return actor;
    }
}
