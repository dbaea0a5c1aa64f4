package dev.troupe.it.simulator;

import dev.troupe.Strategy;
import java.util.ArrayList;
import java.util.List;

/** One job fills a calm cluster with 20 actors for each node and a group for every two, calls each actor, and ends. */
final class Envelope {
    static final int NODES = 2000;
    private static final int CPUS = 32;
    private static final int ACTORS_PER_NODE = 20;

    /** The seconds are real ones, from the first request to the last actor's answer. */
    record Result(int groups, long leases, double seconds) {}

    private Envelope() {}

    static Result run(int nodes) {
        Stage stage = new Stage(1, nodes, CPUS);
        Script driver = stage.driver();
        stage.world.checksEachEvent = false;
        long start = System.nanoTime();
        List<SimulatedRef> answers = new ArrayList<>();
        for (int i = 0; i < nodes / 2; i++) {
            Strategy strategy = stage.world.dice.pick(List.of(Strategy.values()));
            answers.add(GroupMoves.ready(driver, stage.reserve(driver, strategy, 4, 2)));
        }
        for (int i = 0; i < nodes * ACTORS_PER_NODE; i++) {
            answers.add(Directed.call(driver, Directed.unnamedActor(driver, 1), 0));
        }
        answers.forEach(stage::await);
        double seconds = (System.nanoTime() - start) / 1e9;

        stage.nodes.forEach(Checks::afterEvent);
        Checks.afterEvent(driver.session.job);
        Result result = new Result(stage.world.history.groups.size(), stage.leasesOf(driver), seconds);
        stage.finish();
        return result;
    }
}
