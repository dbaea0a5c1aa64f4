package dev.troupe.testkit;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Decision;
import dev.troupe.tune.Params;
import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Space;
import dev.troupe.tune.TrialResult;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Plays an experiment to a schedule, with trials that report in a seeded order, and checks each decision. */
final class Rehearsal {
    enum Trouble {
        NONE,
        EARLY_ENDS,
        WILD_LOSSES,
        TIES,
        NO_CHECKPOINTS
    }

    private static final double[] WILD = {Double.NaN, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY};
    private static final int MOST_STALLS_WITHOUT_A_REPORT = 1000;

    private final Scheduler.Schedule schedule;
    private final Space space;
    private final int iterations;
    private final Trouble trouble;
    private final Random random;

    private final Map<String, Integer> reports = new HashMap<>();
    private final Map<String, Double> floors = new HashMap<>();
    private final List<String> running = new ArrayList<>();
    private final List<String> paused = new ArrayList<>();
    private final List<String> resumed = new ArrayList<>();
    private final List<String> calls = new ArrayList<>();
    private int stalls;

    Rehearsal(Scheduler scheduler, Space space, int iterations, Trouble trouble, long seed) {
        this.schedule = scheduler.start(space, seed);
        this.space = space;
        this.iterations = iterations;
        this.trouble = trouble;
        this.random = new Random(seed);
    }

    /** Plays until this many trials have ended in all. Returns each call so far with its answer. */
    List<String> play(int total, int slots) {
        while (true) {
            if (running.size() < slots && !resumed.isEmpty()) {
                running.add(resumed.removeFirst());
            } else if (running.size() < slots && reports.size() < total) {
                add("trial-" + reports.size());
            } else if (!running.isEmpty()) {
                step(running.get(random.nextInt(running.size())));
            } else if (!paused.isEmpty()) {
                stall();
            } else {
                return List.copyOf(calls);
            }
        }
    }

    private void add(String trial) {
        reports.put(trial, 0);
        floors.put(trial, random.nextGaussian());
        running.add(trial);
        obey("added " + trial, schedule.added(trial, Spaces.complete(space, Params.of(Map.of()), random.nextLong())));
    }

    private void step(String trial) {
        int iteration = requireNonNull(reports.get(trial)) + 1;
        if (iteration > iterations) {
            end(trial, TrialResult.Status.COMPLETED);
        } else if (trouble == Trouble.EARLY_ENDS && random.nextInt(8) == 0) {
            end(trial, random.nextBoolean() ? TrialResult.Status.FAILED : TrialResult.Status.COMPLETED);
        } else {
            stalls = 0;
            reports.put(trial, iteration);
            double loss = loss(trial, iteration);
            obey(
                    trial + " reported " + loss + " at " + iteration,
                    schedule.reported(trial, iteration, loss, checkpointed(trial)));
        }
    }

    private double loss(String trial, int iteration) {
        if (trouble == Trouble.WILD_LOSSES && random.nextBoolean()) {
            return WILD[random.nextInt(WILD.length)];
        }
        return trouble == Trouble.TIES ? 0.1 : requireNonNull(floors.get(trial)) + random.nextDouble() / iteration;
    }

    private boolean checkpointed(String trial) {
        return trouble != Trouble.NO_CHECKPOINTS && reports.getOrDefault(trial, 0) > 0;
    }

    private void stall() {
        assertTrue(++stalls < MOST_STALLS_WITHOUT_A_REPORT, () -> "the experiment never ends: " + calls.getLast());
        List<String> before = List.copyOf(paused);
        obey("stalled", schedule.stalled());
        if (paused.equals(before)) {
            before.forEach(trial -> end(trial, TrialResult.Status.STOPPED));
        }
    }

    private void end(String trial, TrialResult.Status status) {
        if (running.remove(trial) || paused.remove(trial) || resumed.remove(trial)) {
            obey(trial + " ended as " + status, schedule.ended(trial, status));
        }
    }

    private void obey(String call, List<Decision> decisions) {
        assertNotNull(decisions, "the answer to: " + call);
        calls.add(call + ": " + decisions);
        for (Decision decision : decisions) {
            String trial = decision.trial();
            assertTrue(reports.containsKey(trial), () -> decision + " is about a trial that was never added");
            switch (decision.kind()) {
                case STOP -> end(trial, TrialResult.Status.STOPPED);
                case COMPLETE -> end(trial, TrialResult.Status.COMPLETED);
                case PAUSE -> {
                    if (running.remove(trial) || resumed.remove(trial)) {
                        paused.add(trial);
                    }
                }
                case RESUME -> {
                    if (paused.remove(trial)) {
                        resumed.add(trial);
                    }
                }
                case EXPLOIT -> exploit(decision);
            }
        }
    }

    private void exploit(Decision decision) {
        String donor = decision.donor().orElseThrow();
        assertNotEquals(decision.trial(), donor, "a trial cannot be its own donor");
        assertTrue(checkpointed(donor), () -> "the donor has no checkpoint in " + decision);
        SampleSpaces.assertFits(space, decision.params().orElseThrow());
        floors.put(decision.trial(), requireNonNull(floors.get(donor)));
    }
}
