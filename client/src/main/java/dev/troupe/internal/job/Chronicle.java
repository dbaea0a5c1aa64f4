package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.History;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToLedger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the job's recent {@link History}, and tells the ledger once a second what is new. So those who watch never
 * reach the job, and what it did outlives it. Noting an attempt allocates nothing.
 */
final class Chronicle {
    static final long EVERY_MS = 1000;
    static final int SPANS = 1024;
    static final int FAULTS = 20;

    /** The first failures are often the cause of the rest, and stay. */
    static final int FIRST_FAULTS = 5;

    private static final int OUTPUT_CHARS = 16 * 1024;
    private static final int EXPERIMENTS = 5;

    private final Job job;
    private final Slot[] slots = new Slot[SPANS];
    private final List<History.Fault> faults = new ArrayList<>();
    private final StringBuilder output = new StringBuilder();
    private final SequencedMap<Long, History.Experiment> experiments = new LinkedHashMap<>();
    private final Set<Long> newExperiments = new LinkedHashSet<>();
    private String name = "";
    private long startedMs = -1;
    private long runs;
    private long runsTold;
    private long queuedMs;
    private long runMicros;
    private @Nullable Failure lastDeath;
    private boolean newFaults;
    private boolean newOutput;
    private boolean changed;
    private long dueMs;

    private static final class Slot {
        @Nullable
        RefId task;

        @Nullable
        NodeId node;

        @Nullable
        LeaseId lease;

        @Nullable
        String name;

        String site = "";
        long heardMs;
        long micros;
        boolean failed;
    }

    Chronicle(Job job) {
        this.job = job;
    }

    /** The counts may differ from those that were last told. */
    void changed() {
        changed = true;
    }

    void submitted(Task task) {
        changed = true;
        if (name.isEmpty()) {
            name = task.shortSite().split(":", 2)[0];
        }
    }

    void ran(Attempt attempt, long micros, boolean failed) {
        Task task = attempt.task;
        Lease lease = attempt.lease;
        int at = (int) (runs++ % SPANS);
        Slot slot = slots[at];
        if (slot == null) {
            slot = new Slot();
            slots[at] = slot;
        }
        slot.task = task.id;
        slot.name = task.name();
        slot.site = task.invocation.site();
        slot.node = lease.node;
        slot.lease = lease.width() == 1 ? lease.id : null;
        slot.heardMs = job.nowMs;
        slot.micros = micros;
        slot.failed = failed;
        runMicros += micros;
        queuedMs += Math.max(0, job.nowMs - micros / 1000 - task.readyMs);
        changed = true;
    }

    /** Leaves out what was cancelled, and the tasks that only pass on the failure of an argument. An actor's death is told once. */
    void failed(Task task, Failure failure) {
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
        faults.add(new History.Fault(
                task.id,
                cut(task.name() == null ? task.shortSite() : task.name(), 200),
                job.nowMs,
                cut(failure.message(), 2000),
                failure.cause() == null ? "" : failure.cause().trace()));
        newFaults = true;
    }

    void printed(String lines) {
        output.append(lines, Math.max(0, lines.length() - OUTPUT_CHARS), lines.length());
        if (output.length() > 2 * OUTPUT_CHARS) {
            output.delete(0, output.indexOf("\n", output.length() - OUTPUT_CHARS) + 1);
        }
        newOutput = true;
        changed = true;
    }

    void show(History.Experiment experiment) {
        experiments.put(experiment.number(), experiment);
        newExperiments.add(experiment.number());
        if (experiments.size() > EXPERIMENTS) {
            newExperiments.remove(requireNonNull(experiments.pollFirstEntry()).getKey());
        }
        changed = true;
    }

    /** There is a new ledger, which has heard nothing. */
    void declare() {
        startedMs = startedMs < 0 ? job.nowMs : startedMs;
        runsTold = 0;
        newFaults = true;
        newOutput = true;
        newExperiments.addAll(experiments.keySet());
        changed = true;
    }

    void tick() {
        LedgerId ledger = job.endpoint.ledger();
        if (job.nowMs >= dueMs && ledger != null && !job.endpoint.isBackedUp(ledger)) {
            tell();
        }
    }

    void tell() {
        if (!changed) {
            return;
        }
        History news = new History(
                name,
                startedMs,
                counts(),
                newSpans(),
                newFaults ? List.copyOf(faults) : List.of(),
                newOutput ? output.toString() : "",
                newExperiments.stream()
                        .map(number -> requireNonNull(experiments.get(number)))
                        .toList());
        job.endpoint.tellLedger(new ToLedger.Progress(job.nowMs, news));
        runsTold = runs;
        newFaults = false;
        newOutput = false;
        newExperiments.clear();
        changed = false;
        dueMs = job.nowMs + EVERY_MS;
    }

    boolean busy() {
        return changed && job.endpoint.ledger() != null;
    }

    private History.Counts counts() {
        long running = 0;
        long blocked = 0;
        for (Lease lease : job.leases.all()) {
            int started = Math.min(lease.attempts.size(), lease.width());
            running += lease.blocked ? 0 : started;
            blocked += lease.blocked ? started : 0;
        }
        Tasks tasks = job.tasks;
        return new History.Counts(
                tasks.submitted,
                tasks.succeeded,
                tasks.failed,
                tasks.retried,
                running,
                blocked,
                runs,
                queuedMs,
                runMicros);
    }

    private List<History.Span> newSpans() {
        List<History.Span> spans = new ArrayList<>();
        for (long i = Math.max(runsTold, runs - SPANS); i < runs; i++) {
            Slot slot = slots[(int) (i % SPANS)];
            spans.add(new History.Span(
                    requireNonNull(slot.task),
                    cut(slot.name == null ? Work.shorten(slot.site) : slot.name, 200),
                    job.peers.nameOf(requireNonNull(slot.node)),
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
