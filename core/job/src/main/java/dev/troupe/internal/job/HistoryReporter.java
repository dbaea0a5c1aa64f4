package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobHistory;
import dev.troupe.internal.wire.JobOrigin;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TaskOptions;
import dev.troupe.internal.wire.TimeHistogram;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the job's recent {@link JobHistory}, and tells the ledger once a second what is new. So those who watch never
 * reach the job, and what it did outlives it. Noting an attempt allocates nothing.
 */
final class HistoryReporter {
    static final long EVERY_MS = 1000;
    static final int SPANS = 1024;
    static final int FAULTS = 20;

    /** The first failures are often the cause of the rest, and stay. */
    static final int FIRST_FAULTS = 5;

    private static final long ANNOUNCE_EVERY_MS = 5000;
    private static final int OUTPUT_CHARS = 16 * 1024;
    private static final int EXPERIMENTS = 5;

    private final EventLoop loop;
    private final Endpoint endpoint;
    private final JobPeers peers;
    private final JobLeases leases;
    private final TaskEventLog log;
    private final Slot[] slots = new Slot[SPANS];
    private final List<JobHistory.Fault> faults = new ArrayList<>();
    private final StringBuilder output = new StringBuilder();
    private final SequencedMap<Long, JobHistory.Experiment> experiments = new LinkedHashMap<>();
    private final Set<Long> newExperiments = new LinkedHashSet<>();
    private final TimeHistogram.Recorder queueTimes = new TimeHistogram.Recorder();
    private final TimeHistogram.Recorder runTimes = new TimeHistogram.Recorder();
    private String name = "";
    private boolean named;
    private @Nullable JobOrigin origin;
    private @Nullable Integer exitCode;
    private long startedMs = -1;
    private long submitted;
    private long succeeded;
    private long failed;
    private long cancelled;
    private long retried;
    private long rankSteps;
    private long announced = -1;
    private long announceAtMs;
    private long runs;
    private long runsTold;
    private long unseenRuns;
    private long talliedUntilMs;
    private long queuedMs;
    private long runMicros;
    private @Nullable Failure lastDeath;
    private boolean newFaults;
    private boolean newOutput;
    private boolean changed;
    private long dueMs;

    @SuppressWarnings("NullAway.Init") // A slot is filled as soon as it is made.
    private static final class Slot {
        RefId task;
        NodeId node;
        TaskOptions options;
        String site;

        @Nullable
        LeaseId lease;

        long heardMs;
        long micros;
        boolean failed;
    }

    HistoryReporter(EventLoop loop, Endpoint endpoint, JobPeers peers, JobLeases leases, TaskEventLog log) {
        this.loop = loop;
        this.endpoint = endpoint;
        this.peers = peers;
        this.leases = leases;
        this.log = log;
    }

    /** Unless the name is final, the file that submits the first task replaces it. */
    void startedBy(JobOrigin origin, String name, boolean isFinal) {
        this.origin = origin;
        this.name = name;
        named = isFinal;
    }

    void exitsWith(int code) {
        exitCode = code;
        changed = true;
    }

    /** The counts may differ from those that were last told. */
    void changed() {
        changed = true;
    }

    /** Returns a number that grows whenever a task is submitted, is retried or ends. */
    long progress() {
        return submitted + succeeded + failed + cancelled + retried + rankSteps;
    }

    /** The calls that steer a program's ranks are not the user's, and the last of them always fail, so none is counted. */
    private static boolean steersARank(JobTask task) {
        return task.target instanceof OwnActor actor
                && actor.options.shape().profile().process();
    }

    void note(JobTask task, TaskEventLog.Step step, @Nullable Object detail) {
        changed = true;
        log.note(task.id, step, detail);
    }

    void retried(JobTask task, String why) {
        retried++;
        note(task, TaskEventLog.Step.RETRIED, why);
    }

    void finished(JobTask task, @Nullable Failure failure) {
        if (steersARank(task)) {
            rankSteps++;
            note(
                    task,
                    failure == null ? TaskEventLog.Step.SUCCEEDED : TaskEventLog.Step.FAILED,
                    failure == null ? null : failure.message());
        } else if (failure == null) {
            succeeded += task.rebuilding ? 0 : 1;
            note(task, TaskEventLog.Step.SUCCEEDED, null);
        } else {
            if (failure.kind() == Failure.Kind.CANCELLED) {
                cancelled += task.rebuilding ? 0 : 1;
            } else {
                failed += task.rebuilding ? 0 : 1;
            }
            note(task, TaskEventLog.Step.FAILED, failure.message());
            keepFault(task, failure);
        }
    }

    void submitted(JobTask task) {
        note(task, TaskEventLog.Step.SUBMITTED, task.invocation.site());
        if (steersARank(task)) {
            rankSteps++;
            return;
        }
        submitted++;
        if (!named) {
            named = true;
            String site = task.invocation.site();
            // An experiment's tasks come from Troupe's own code, or from a thread that has none of the user's.
            if (name.isEmpty() || (site.endsWith(")") && !site.startsWith("dev.troupe.internal."))) {
                name = WorkItem.shorten(site).split(":", 2)[0];
                // The ledger has the provisional name, and is about to explain waits with it.
                if (origin != null && endpoint.ledger() != null) {
                    report();
                }
            }
        }
    }

    void ran(Attempt attempt, long micros, boolean failed) {
        JobTask task = attempt.task;
        if (steersARank(task)) {
            return;
        }
        JobLease lease = attempt.lease;
        int at = (int) (runs++ % SPANS);
        Slot slot = slots[at];
        if (slot == null) {
            slot = new Slot();
            slots[at] = slot;
        }
        slot.task = task.id;
        slot.options = task.options;
        slot.site = task.invocation.site();
        slot.node = lease.node;
        slot.lease = lease.width() == 1 ? lease.id : null;
        slot.heardMs = loop.nowMs;
        slot.micros = micros;
        slot.failed = failed;
        runMicros += micros;
        runTimes.record(micros);
        long waitedMs = Math.max(0, loop.nowMs - micros / 1000 - task.readyMs);
        queuedMs += waitedMs;
        queueTimes.record(waitedMs * 1000);
        changed = true;
    }

    /** Counts the work that workers have done among themselves. It has no spans, and its waits are not timed. */
    void ranUnseen(FromProcess.Tally tally) {
        submitted += tally.succeeded();
        succeeded += tally.succeeded();
        unseenRuns += tally.succeeded();
        runMicros += tally.micros();
        runTimes.add(tally.runTimes(), 1);
        talliedUntilMs = loop.nowMs + 2 * EVERY_MS;
        changed = true;
    }

    /** Returns whether workers seem to be busy among themselves. */
    boolean hearsOfUnseenRuns() {
        return loop.nowMs < talliedUntilMs;
    }

    /** Leaves out what was cancelled, and the tasks that only pass on the failure of an argument. An actor's death is told once. */
    private void keepFault(JobTask task, Failure failure) {
        if (failure.kind() == Failure.Kind.CANCELLED
                || failure.equals(lastDeath)
                || Stream.concat(task.arguments.stream(), task.after.stream())
                        .anyMatch(input -> failure.equals(input.outcome))) {
            return;
        }
        lastDeath = failure.kind() == Failure.Kind.ACTOR_DIED ? failure : lastDeath;
        if (faults.size() == FAULTS) {
            faults.remove(FIRST_FAULTS);
        }
        faults.add(new JobHistory.Fault(
                task.id,
                cut(task.shortName(), 200),
                loop.nowMs,
                cut(failure.message(), 2000),
                failure.cause() == null ? "" : failure.cause().trace()));
        newFaults = true;
    }

    void printed(String lines) {
        int from = Math.max(0, lines.length() - OUTPUT_CHARS);
        output.append(
                lines, from > 0 && Character.isLowSurrogate(lines.charAt(from)) ? from + 1 : from, lines.length());
        if (output.length() > 2 * OUTPUT_CHARS) {
            output.delete(0, output.indexOf("\n", output.length() - OUTPUT_CHARS) + 1);
        }
        newOutput = true;
        changed = true;
    }

    void show(JobHistory.Experiment experiment) {
        experiments.put(experiment.number(), experiment);
        newExperiments.add(experiment.number());
        if (experiments.size() > EXPERIMENTS) {
            newExperiments.remove(requireNonNull(experiments.pollFirstEntry()).getKey());
        }
        changed = true;
    }

    /** There is a new ledger, which has heard nothing. */
    void resend() {
        startedMs = startedMs < 0 ? loop.nowMs : startedMs;
        runsTold = 0;
        newFaults = true;
        newOutput = true;
        newExperiments.addAll(experiments.keySet());
        changed = true;
    }

    void announce() {
        announced = progress();
        announceAtMs = loop.nowMs + ANNOUNCE_EVERY_MS;
        peers.post(RecordId.of(peers.job), new ToRecord.Running());
    }

    void tick() {
        if (loop.nowMs >= announceAtMs && announced != progress()) {
            announce();
        }
        LedgerId ledger = endpoint.ledger();
        if (loop.nowMs >= dueMs && ledger != null && !endpoint.isBackedUp(ledger)) {
            report();
        }
    }

    void report() {
        if (!changed) {
            return;
        }
        JobHistory news = new JobHistory(
                name,
                origin,
                exitCode,
                startedMs,
                counts(),
                newSpans(),
                newFaults ? List.copyOf(faults) : List.of(),
                newOutput ? output.toString() : "",
                newExperiments.stream()
                        .map(number -> requireNonNull(experiments.get(number)))
                        .toList());
        peers.tellLedger(new ToLedger.Progress(loop.nowMs, news, queueTimes.snapshot(), runTimes.snapshot()));
        runsTold = runs;
        newFaults = false;
        newOutput = false;
        newExperiments.clear();
        changed = false;
        dueMs = loop.nowMs + EVERY_MS;
    }

    boolean busy() {
        return (changed && endpoint.ledger() != null) || announced != progress();
    }

    private JobHistory.Counts counts() {
        long running = 0;
        long blocked = 0;
        for (JobLease lease : leases.all()) {
            boolean rank = lease.pool != null && lease.pool.shape.profile().process();
            int started = rank ? 0 : Math.min(lease.attempts.size(), lease.width());
            running += lease.blocked ? 0 : started;
            blocked += lease.blocked ? started : 0;
        }
        return new JobHistory.Counts(
                submitted,
                succeeded,
                failed,
                cancelled,
                retried,
                running,
                blocked,
                runs + unseenRuns,
                queuedMs,
                runMicros);
    }

    private List<JobHistory.Span> newSpans() {
        List<JobHistory.Span> spans = new ArrayList<>();
        for (long i = Math.max(runsTold, runs - SPANS); i < runs; i++) {
            Slot slot = slots[(int) (i % SPANS)];
            spans.add(new JobHistory.Span(
                    slot.task,
                    cut(requireNonNullElse(slot.options.name(), WorkItem.shorten(slot.site)), 200),
                    peers.nameOf(slot.node),
                    slot.lease,
                    slot.heardMs,
                    slot.micros,
                    slot.failed));
        }
        return spans;
    }

    private static String cut(String text, int chars) {
        return text.length() <= chars ? text : text.substring(0, chars) + "...";
    }
}
