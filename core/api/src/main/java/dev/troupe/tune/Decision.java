package dev.troupe.tune;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a {@link Scheduler} wants of one trial. A trial that is running obeys at its next report. */
public final class Decision {
    /** More kinds may be added. */
    public enum Kind {
        STOP,
        COMPLETE,
        PAUSE,
        RESUME,
        EXPLOIT
    }

    private final Kind kind;
    private final String trial;
    private final @Nullable String donor;
    private final @Nullable Params params;

    private Decision(Kind kind, String trial, @Nullable String donor, @Nullable Params params) {
        this.kind = kind;
        this.trial = requireNonNull(trial, "trial");
        this.donor = donor;
        this.params = params;
    }

    /** Ends the trial as {@link TrialResult.Status#STOPPED}. */
    public static Decision stop(String trial) {
        return new Decision(Kind.STOP, trial, null, null);
    }

    /** Ends the trial as {@link TrialResult.Status#COMPLETED}: it has had all the iterations that any trial gets. */
    public static Decision complete(String trial) {
        return new Decision(Kind.COMPLETE, trial, null, null);
    }

    /** Ends the trial's function and frees its resources, until the trial is resumed. */
    public static Decision pause(String trial) {
        return new Decision(Kind.PAUSE, trial, null, null);
    }

    /** Lets a paused trial go on from its last checkpoint. One that has none repeats its iterations first. */
    public static Decision resume(String trial) {
        return new Decision(Kind.RESUME, trial, null, null);
    }

    /**
     * Starts the trial's function again, from the donor's last checkpoint and with new parameters. The trial keeps its own
     * count of iterations. This is ignored if the donor has no checkpoint.
     */
    public static Decision exploit(String trial, String donor, Params params) {
        return new Decision(Kind.EXPLOIT, trial, requireNonNull(donor, "donor"), requireNonNull(params, "params"));
    }

    public Kind kind() {
        return kind;
    }

    public String trial() {
        return trial;
    }

    /** Returns the donor of an {@link #exploit}. */
    public Optional<String> donor() {
        return Optional.ofNullable(donor);
    }

    /** Returns the new parameters of an {@link #exploit}. */
    public Optional<Params> params() {
        return Optional.ofNullable(params);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Decision that
                && kind == that.kind
                && trial.equals(that.trial)
                && Objects.equals(donor, that.donor)
                && Objects.equals(params, that.params);
    }

    @Override
    public int hashCode() {
        return Objects.hash(kind, trial, donor, params);
    }

    @Override
    public String toString() {
        return kind + " " + trial + (donor == null ? "" : " from " + donor + " with " + params);
    }
}
