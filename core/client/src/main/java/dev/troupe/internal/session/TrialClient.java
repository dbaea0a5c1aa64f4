package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TrialUpdate;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A session's way to trials: for an experiment in the driver, and for a trial's function in a worker. */
public final class TrialClient {
    private final Session session;

    public TrialClient(Cluster cluster) {
        session = Session.of(cluster);
    }

    public boolean isDriver() {
        return !session.port.isRemote();
    }

    public JobId job() {
        return session.job;
    }

    public RefId mintId() {
        return session.mintId(1);
    }

    public ValueCodec codec() {
        return session.values().codec();
    }

    /**
     * Begins to hear of an experiment's trials. The listeners run on any thread, and must not block.
     *
     * @param ended is told why, if the job ends
     */
    public void listen(long experiment, Consumer<TrialUpdate> news, Consumer<String> ended) {
        var _ = session.starting(
                () -> Optional.ofNullable(session.experiments.put(experiment, new Listener(news, ended))));
    }

    record Listener(Consumer<TrialUpdate> news, Consumer<String> ended) {}

    /** From now on the experiment's functions are halted at their next report. */
    public void forget(long experiment) {
        session.locked(() -> session.experiments.remove(experiment));
    }

    /** Has what the calling task and its threads print from now on given to a listener too, which must not block. */
    public void copyOutputTo(Consumer<byte[]> listener) {
        WorkContext work = WorkContext.current();
        if (work != null) {
            work.printed().copyTo(listener);
        }
    }

    public void steer(DesiredTrialState desired) {
        session.locked(() -> session.send(new FromProcess.Steer(desired)));
    }

    public void show(JobHistory.Experiment experiment) {
        session.locked(() -> session.send(new FromProcess.Show(experiment)));
    }

    public void answer(long ticket, JobReply reply) {
        session.locked(() -> session.send(new FromProcess.Verdict(ticket, reply)));
    }

    public PlacementGroup handleOf(GroupSpec group) {
        return new GroupInstance(session, group.address(), group.bundles().size());
    }

    /** Runs the listener, which must not block, once the ref is done. */
    public void whenDone(Ref<?> ref, Runnable listener) {
        session.locked(() -> session.refs.listen(((RefInstance<?>) ref).cell(), listener));
    }

    /** Waits for the checkpoint that a report names. */
    public Blob fetch(RefId checkpoint) {
        return (Blob) requireNonNull(session.values().fetch(checkpoint));
    }

    public Ref<Blob> put(List<MemorySegment> content) {
        return ((SessionCluster) session.cluster()).put(ValueCodec.encodeContent(content));
    }

    /** Sends a report, given the id of its checkpoint, and waits for the experiment's verdict. No CPU is lent meanwhile. */
    public JobReply report(@Nullable Ref<Blob> checkpoint, Function<@Nullable RefId, TrialUpdate.Report> report) {
        return session.answerTo(session.starting(() -> session.pose(new JobRequest.Report(
                report.apply(checkpoint == null ? null : session.refs.share((RefInstance<?>) checkpoint))))));
    }
}
