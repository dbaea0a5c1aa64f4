package dev.troupe.internal.tune.core;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import dev.troupe.tune.Params;
import dev.troupe.tune.TrialResult;

/** Something that has happened in an experiment. The journal is a list of these, and the state is their sum. */
public sealed interface Fact {
    /** @param suggested false for a point that the user gave to try first */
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

    /** @param checkpoint the trial's own copy of the donor's */
    record Exploited(String trial, String donor, Params params, Checkpoint checkpoint) implements Fact {}

    /** @param error why it failed, unless its last failure says so */
    record Ended(String trial, TrialResult.Status status, @Nullable String error) implements Fact {}

    /** Only paused trials were left. */
    record Stalled() implements Fact {}
}
