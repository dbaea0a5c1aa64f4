package dev.troupe.internal.records;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Owns how a job ended, and then its history. An ended job stays ended: the state is journaled, so it stops a job that
 * comes back after an earlier ledger has ended it.
 */
public final class JobRecord implements RecordRole<JobRecord.State> {
    /**
     * What is journaled.
     *
     * @param ended why the job has ended; null while it runs
     * @param history what the ledger knew of it when it ended
     */
    public record State(JobId job, @Nullable String ended, QueryResult.@Nullable JobRow history) {}

    private final RecordId self;
    private final Reminders reminders;
    private @Nullable State state;

    public JobRecord(RecordId self, @Nullable State state) {
        this.self = self;
        reminders = new Reminders(self);
        this.state = state;
    }

    @Override
    public List<Frame> receive(Frame frame) {
        List<Frame> out = new ArrayList<>();
        for (Message message : frame.messages()) {
            if (message instanceof ToRecord.Running && frame.from() instanceof JobId job) {
                heardFrom(frame, job, out);
            } else if (message instanceof ToRecord.JobEnded ended && state != null && state.ended == null) {
                state = new State(state.job, ended.reason(), null);
            } else if (message instanceof ToRecord.Archive archive) {
                archive(archive);
                out.add(reminders.toLedger(
                        new ToLedger.Archived(archive.history().job())));
            } else if (message instanceof ToRecord.Recall) {
                out.add(reminders.toLedger(new ToLedger.Recalled(
                        JobId.parse(self.key()).orElseThrow(), state == null ? null : state.history)));
            }
        }
        return out;
    }

    private void archive(ToRecord.Archive archive) {
        if (state == null) {
            // All that the job said was lost.
            state = new State(archive.history().job(), archive.reason(), archive.history());
        } else if (state.history == null) {
            state = new State(state.job, state.ended == null ? archive.reason() : state.ended, archive.history());
        }
    }

    private void heardFrom(Frame frame, JobId job, List<Frame> out) {
        if (state == null) {
            state = new State(job, null, null);
            out.add(reminders.toLedger(new ToLedger.Follow(job, List.of())));
        } else if (state.ended != null) {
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
