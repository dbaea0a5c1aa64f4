package dev.troupe.internal.job;

import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Holds producers back while unfinished tasks, calls and spawns take too much of the heap that the job runs in.
 *
 * <p>The workers together, and the driver, each have a soft limit. A producer waits there while its work is finishing.
 * If none does, that work may be waiting for the producer, so the limit doubles. Only at the ceiling is a wait refused.
 * A producer that has little unfinished work passes, as it is likely one of those that work the queue off.
 */
final class BackPressure {
    /** The heap that a task takes beside its function: its entry, its ref and their places in tables. */
    static final int TASK_BYTES = 560;

    static final long WORKERS_BYTES = 32L << 20;

    /** With nothing finished for this long a soft limit gives way, and at the ceiling a wait that cannot end is refused. */
    static final long STALL_MS = 5000;

    static final long WARN_MS = 30_000;

    /** Work that runs may be waiting for the producer by means that we cannot see. */
    static final long GIVE_UP_MS = 600_000;

    private static final int ACTOR_BYTES = 1000;
    private static final int RESULT_BYTES = 250;

    /** What the wait for other refs takes. */
    private static final int WAIT_BYTES = 120;

    private static final long LITTLE_BYTES = 16 << 10;

    /** Producers go on once this much is free, so that they do not wake for each task. */
    private static final long MOST_SLACK_BYTES = 1 << 20;

    /** The unfinished work of one attempt, one actor, or the other threads of one process. */
    static final class Account {
        private final Object producer;
        private final boolean ofAWorker;
        private long bytes;
        private boolean held;

        private Account(Object producer, boolean ofAWorker) {
            this.producer = producer;
            this.ofAWorker = ofAWorker;
        }
    }

    private record Held(JobProcess process, JobRequest.Capacity question, Consumer<JobReply> answer) {}

    private final EventLoop loop;
    private final JobPeers peers;
    private final long ceiling;
    private final Predicate<Set<RefId>> mayProgress;
    private final Map<Object, Account> accounts = new HashMap<>();
    private final Set<JobProcess> toldFull = new LinkedHashSet<>();
    private final List<Held> held = new ArrayList<>();
    private @Nullable Account lastAccount;
    private long bytes;
    private long workersBytes;

    /** What stalls have added to the soft limits, until the queue is below them again. */
    private long driverExtra;

    private long workersExtra;
    private long progressMs;
    private boolean warned;

    BackPressure(EventLoop loop, JobPeers peers, long ceiling, Predicate<Set<RefId>> mayProgress) {
        this.loop = loop;
        this.peers = peers;
        this.ceiling = ceiling;
        this.mayProgress = mayProgress;
    }

    void submitted(WorkItem work, JobProcess from, @Nullable AttemptId by) {
        Object producer = by == null ? from : by;
        Account account = lastAccount;
        if (account == null || !account.producer.equals(producer)) {
            account = accounts.computeIfAbsent(producer, _ -> new Account(producer, from.node != null));
            lastAccount = account;
        }
        work.account = account;
        work.heapBytes = weightOf(work);
        count(account, work.heapBytes);
        if (isFull(from, 0) && toldFull.add(from)) {
            peers.tell(from, new ToProcess.Full(true));
        }
    }

    private static int weightOf(WorkItem work) {
        long weight = work.invocation.weight()
                - work.invocation.site().length()
                + keptBy(work.arguments)
                + keptBy(work.captures);
        if (work instanceof JobTask task) {
            weight += TASK_BYTES
                    + (long) RESULT_BYTES * (task.results.size() - 1)
                    + (task.arguments.isEmpty() && task.after.isEmpty() ? 0 : WAIT_BYTES + 24L * task.after.size());
        } else {
            weight += ACTOR_BYTES;
        }
        return (int) Math.min(weight, Integer.MAX_VALUE);
    }

    /** A small value lies in this heap too. It is counted with the first task that pins it. */
    private static long keptBy(List<RefEntry> inputs) {
        long kept = 0;
        for (int i = 0; i < inputs.size(); i++) {
            RefEntry input = inputs.get(i);
            kept += input.pins == 1 && input.outcome instanceof Payload.Inline value ? value.weight() : 0;
        }
        return kept;
    }

    void finished(WorkItem work) {
        Account account = work.account;
        if (account == null) {
            return;
        }
        work.account = null;
        if (account.held || (!held.isEmpty() && bytes > ceiling - MOST_SLACK_BYTES)) {
            progressMs = loop.nowMs;
        }
        count(account, -work.heapBytes);
        if (account.bytes == 0) {
            accounts.remove(account.producer);
            lastAccount = null;
        }
        driverExtra = bytes < driverLimit() / 2 ? 0 : driverExtra;
        workersExtra = workersBytes < workersLimit() / 2 ? 0 : workersExtra;
    }

    private void count(Account account, long change) {
        account.bytes += change;
        bytes += change;
        workersBytes += account.ofAWorker ? change : 0;
    }

    private long driverLimit() {
        return ceiling / 2;
    }

    private long workersLimit() {
        return Math.min(WORKERS_BYTES, ceiling / 4);
    }

    private long slack() {
        return Math.min(MOST_SLACK_BYTES, ceiling / 64);
    }

    private boolean isFull(JobProcess process, long slack) {
        return bytes + slack > ceiling
                || (process.node == null
                        ? bytes + slack > driverLimit() + driverExtra
                        : workersBytes + slack > workersLimit() + workersExtra);
    }

    void ask(JobProcess from, JobRequest.Capacity question, Consumer<JobReply> answer) {
        Held asker = new Held(from, question, answer);
        if (!letsPass(asker)) {
            progressMs = held.isEmpty() ? loop.nowMs : progressMs;
            held.add(asker);
            accountsOf(asker).forEach(account -> account.held = true);
        }
    }

    private Stream<Account> accountsOf(Held asker) {
        JobRequest.Capacity question = asker.question;
        return (question.parent() == null
                        ? Stream.<Object>of(asker.process)
                        : Stream.<Object>of(question.parent(), question.caller()))
                .distinct()
                .flatMap(producer -> Stream.ofNullable(accounts.get(producer)));
    }

    /** Answers the asker if it may go on. */
    private boolean letsPass(Held asker) {
        boolean full = isFull(asker.process, slack());
        if (full
                && (bytes > ceiling + ceiling / 8
                        || accountsOf(asker).anyMatch(account -> account.bytes > LITTLE_BYTES))) {
            return false;
        }
        if (!full && toldFull.remove(asker.process)) {
            peers.tell(asker.process, new ToProcess.Full(false));
        }
        answer(asker, new JobReply.Done());
        return true;
    }

    private void answer(Held asker, JobReply reply) {
        accountsOf(asker).forEach(account -> account.held = false);
        asker.answer.accept(reply);
    }

    void tick() {
        toldFull.removeIf(process -> process.lost);
        held.removeIf(asker -> asker.process.lost || letsPass(asker));
        long stalledMs = loop.nowMs - progressMs;
        if (held.isEmpty() || stalledMs < STALL_MS) {
            return;
        }
        if (bytes + slack() <= ceiling) {
            driverExtra = Math.max(driverExtra, 2 * bytes - driverLimit());
            workersExtra = Math.max(workersExtra, 2 * workersBytes - workersLimit());
            progressMs = loop.nowMs;
        } else if (stalledMs >= GIVE_UP_MS || !mayProgress.test(heldWork())) {
            JobReply refusal = new JobReply.Refused("no more can be submitted: " + trouble(stalledMs));
            held.forEach(asker -> answer(asker, refusal));
            held.clear();
        } else if (stalledMs >= WARN_MS && !warned) {
            warned = true;
            peers.warn(
                    "submitting waits, and fails unless something finishes within ten minutes: " + trouble(stalledMs));
        }
    }

    private Set<RefId> heldWork() {
        return held.stream()
                .flatMap(asker -> Stream.ofNullable(asker.question.parent()))
                .map(AttemptId::work)
                .collect(Collectors.toSet());
    }

    private String trouble(long stalledMs) {
        return "the job's unfinished tasks, calls and spawns take " + (bytes >> 20)
                + " MiB, which is all that they may of its driver's heap, and none has finished for "
                + stalledMs / 1000 + " s; submit fewer at a time, as map does, or give the driver a larger heap";
    }

    boolean busy() {
        return !held.isEmpty();
    }
}
