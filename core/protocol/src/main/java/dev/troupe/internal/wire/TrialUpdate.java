package dev.troupe.internal.wire;

import java.util.List;
import org.jspecify.annotations.Nullable;

public sealed interface TrialUpdate {
    TrialId trial();

    /**
     * The trial's answer to the {@link DesiredTrialState} of this version.
     *
     * @param why present if its group has ended though it was still wanted
     */
    record Order(
            TrialId trial,
            long version,
            Step step,
            DesiredTrialState.AttemptCounts counts,
            @Nullable Failure why) implements TrialUpdate {}

    enum Step {
        WAIT,
        /** The group is reserved: run the latest attempt. */
        START,
        GIVE_UP,
        /** The group has ended. */
        RELEASED
    }

    /** The trial's function waits for a {@link FromProcess.Verdict} with this ticket. */
    record Reported(long ticket, Report report, String node, boolean draining) implements TrialUpdate {
        @Override
        public TrialId trial() {
            return report.trial();
        }
    }

    /**
     * One iteration.
     *
     * @param checkpoint a blob that the worker holds until it has its answer: a zipped folder, or else an encoded value
     */
    record Report(
            TrialId trial,
            int attempt,
            List<Metric> metrics,
            long tookMs,
            @Nullable RefId checkpoint,
            boolean folder) {
        public int weight() {
            return 128
                    + metrics.stream()
                            .mapToInt(metric -> 16 + metric.name().length())
                            .sum();
        }
    }

    record Metric(String name, double value) {}

    /**
     * A worker has ended while it ran something in the trial's group. This comes before any failure that it causes.
     *
     * @param blame what that failure would mean
     */
    record Disturbed(TrialId trial, DesiredTrialState.Phase blame) implements TrialUpdate {}
}
