package dev.troupe.internal.tune.core;

import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.tune.Params;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the core asks of its shell, which does each before the next. */
public sealed interface ExperimentEffect {
    /** Gives a checkpoint that has arrived its name. */
    record Keep(long ticket, String trial, Checkpoint checkpoint) implements ExperimentEffect {}

    /** Copies a donor's checkpoint, so that the donor is free to discard its own. */
    record Inherit(String donor, Checkpoint from, String trial, Checkpoint to) implements ExperimentEffect {}

    /** Writes a trial's files. If it has only grown, nothing but the row's last report is new. */
    record Show(Overview.Row row, boolean grown) implements ExperimentEffect {}

    /** Journals the facts, all or none. */
    record Write(List<Fact> facts) implements ExperimentEffect {}

    /** Removes a checkpoint and all older ones, but for the trial's best if that is kept. */
    record Discard(
            String trial, Checkpoint checkpoint, @Nullable Checkpoint spared) implements ExperimentEffect {}

    /** Answers a report. If its checkpoint has not been kept by now, it never will be. */
    record Answer(long ticket, boolean goOn) implements ExperimentEffect {}

    record Steer(DesiredTrialState desired) implements ExperimentEffect {}

    /** Runs the trial's latest attempt in its group. */
    record Launch(
            DesiredTrialState desired,
            Params params,
            @Nullable Checkpoint from) implements ExperimentEffect {}

    record Cancel(String trial) implements ExperimentEffect {}

    /** The experiment cannot go on, as no node can hold a trial. */
    record Refuse(String reason) implements ExperimentEffect {}
}
