package dev.troupe.internal.records;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job's figures and how it ended. It also stops a job that comes back after an earlier ledger has ended it. */
public final class JobRecord implements RecordRole<JobRecord.State> {
    /**
     * What is journaled.
     *
     * @param ended why the job has ended; null while it runs
     */
    public record State(
            JobId job, ToRecord.Summary summary, @Nullable String ended) {}

    private final Reminders reminders;
    private @Nullable State state;

    public JobRecord(RecordId self, @Nullable State state) {
        reminders = new Reminders(self);
        this.state = state;
    }

    @Override
    public List<Frame> receive(Frame frame) {
        List<Frame> out = new ArrayList<>();
        for (Message message : frame.messages()) {
            if (message instanceof ToRecord.Summary summary && frame.from() instanceof JobId job) {
                summarized(frame, job, summary, out);
            } else if (message instanceof ToRecord.JobEnded ended && state != null && state.ended == null) {
                state = new State(state.job, state.summary, ended.reason());
            }
        }
        return out;
    }

    private void summarized(Frame frame, JobId job, ToRecord.Summary summary, List<Frame> out) {
        if (state == null) {
            state = new State(job, summary, null);
            out.add(reminders.toLedger(new ToLedger.Follow(job, List.of())));
        } else if (summary.version() > state.summary.version()) {
            state = new State(job, summary, state.ended);
        }
        if (state.ended != null) {
            out.add(reminders.replyTo(frame, new ToJob.Ended(state.ended)));
        }
    }

    @Override
    public List<Frame> tick() {
        return state != null && live() && reminders.due()
                ? List.of(reminders.toLedger(new ToLedger.Follow(state.job, List.of())))
                : List.of();
    }

    @Override
    public @Nullable State state() {
        return state;
    }

    @Override
    public boolean live() {
        return state != null && state.ended == null;
    }
}
