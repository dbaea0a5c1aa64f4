package dev.troupe.internal.tune.core;

import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.wire.TrialWish;
import dev.troupe.tune.Params;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What the core asks of its shell, which does each before the next. */
public sealed interface Effect {
    /** Gives a checkpoint that has arrived its name. */
    record Keep(long ticket, String trial, Checkpoint checkpoint) implements Effect {}

    /** Copies a donor's checkpoint, so that the donor is free to discard its own. */
    record Inherit(String donor, Checkpoint from, String trial, Checkpoint to) implements Effect {}

    /** Writes a trial's files. If it has only grown, nothing but the row's last report is new. */
    record Show(Overview.Row row, boolean grown) implements Effect {}

    /** Journals the facts, all or none. */
    record Write(List<Fact> facts) implements Effect {}

    record Discard(String trial, Checkpoint checkpoint) implements Effect {}

    /** Answers a report. If its checkpoint has not been kept by now, it never will be. */
    record Answer(long ticket, boolean goOn) implements Effect {}

    record Steer(TrialWish wish) implements Effect {}

    /** Runs the wish's last attempt in its group. */
    record Launch(TrialWish wish, Params params, @Nullable Checkpoint from) implements Effect {}

    record Cancel(String trial) implements Effect {}

    /** The experiment cannot go on, as no node can hold a trial. */
    record Refuse(String reason) implements Effect {}
}
