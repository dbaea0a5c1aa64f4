package dev.troupe.internal.tune.core;

import dev.troupe.tune.Params;
import dev.troupe.tune.TrialResult;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Something that has happened in an experiment. The journal is a list of these, and the state is their sum. */
public sealed interface Fact {
    /** A new trial. One that was not suggested is a point that the user gave to try first. */
    record Added(String trial, Params params, boolean suggested) implements Fact {}

    /** It replaces this iteration and all later ones, if the trial has gone back to a checkpoint. */
    record Reported(
            String trial,
            int iteration,
            Map<String, Double> metrics,
            long atMs,
            long tookMs,
            String node,
            @Nullable Checkpoint checkpoint)
            implements Fact {}

    /** A failure of the trial's own, which it may survive. */
    record Failed(String trial, String error) implements Fact {}

    record Paused(String trial) implements Fact {}

    record Resumed(String trial) implements Fact {}

    /** The trial goes on from its own copy of the donor's checkpoint. */
    record Exploited(String trial, String donor, Params params, Checkpoint checkpoint) implements Fact {}

    /** The trial is over. The error says why it failed, unless its last failure does. */
    record Ended(
            String trial,
            TrialResult.Status status,
            @Nullable String error) implements Fact {}

    /** A trial of the experiment from which this one starts, with the values by which it was ranked. */
    record Learnt(Params params, Map<String, Double> metrics, int iterations) implements Fact {}

    /** Only paused trials were left. */
    record Stalled() implements Fact {}
}
