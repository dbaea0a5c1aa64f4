package dev.troupe.internal.entity.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns one shard for one epoch: which call each entity runs, what goes into the log, and when a caller is answered. A call's
 * outcome is written in one batch with its state, and nobody is answered until a commit that began after the call has
 * succeeded, which shows too that no other host has the shard. A call is recorded as begun before it calls another entity, and
 * the calls that outlast it are written with its outcome. The next host replays the log and sees both through.
 *
 * <p>The shell calls it under one lock. Its clock is the shard's age.
 */
public final class ShardCore {
    /** How long a shard that is to close waits for its running calls; and for those that it has made, if other code comes next. */
    private static final long CLOSING_MS = 5000;

    private static final long CLOSING_FOR_OTHER_CODE_MS = 10_000;
    private static final long STRANDED_PATIENCE_MS = 30_000;
    public static final int MOST_RUNS = 20;

    /** A call that has been through this many crashes runs again alone in its host, so that the next crash counts against it only. */
    private static final int SUSPECT_AT_RUNS = 3;

    /** A suspect waits this long for each of its runs, so that the least suspect goes first. */
    private static final long SUSPECT_WAIT_MS = 100;

    /** The next suspect does not wait longer, as this one may be waiting for it. */
    private static final long ALONE_MS = 30_000;

    /** A job may be resumed after a long weekend. */
    private static final int DAYS_FOR_DURABLE_JOBS = 7;

    public interface Effects {
        long ageMs();

        /** Runs a turn on a thread, which ends it with {@link #finish}. */
        void run(Turn turn);

        /** The turn's result no longer counts. */
        void interrupt(Turn turn);

        void write(ShardRecord record);

        /** A commit is due, even if nothing is written. */
        void commitSoon();

        /** Sends a call that an earlier host has left. It ends with {@link #childFinished}. */
        void send(Turn.Child child);

        void probe(FromProcess.Probe probe);

        /** Returns the refs without which a turn's thread cannot go on. */
        List<RefId> awaitedBy(Turn turn);

        /** Searches on from the last of these waits, which is the turn's, for one of those refs. */
        void trace(Turn turn, List<EntityCall.Wait> waits);

        /** Cancels one of those refs, as it is part of this cycle. */
        void cancel(Turn turn, RefId awaited, String cycle);

        /** It has left calls for the next host to finish, or has not. */
        void closed(boolean unfinished);
    }

    /** What becomes of a call that an earlier host has left unfinished. */
    public enum Fate {
        FINISHED_HERE,
        NEEDS_OTHER_CODE,
        ABANDONED
    }

    private enum Phase {
        OPENING,
        OPEN,
        /** It takes only the calls of hosts, for which its own may be waiting. */
        CLOSING,
        LAST_COMMIT,
        CLOSED
    }

    private final Effects effects;
    private final CallerAnswers answers;
    private final Map<String, Mailbox> mailboxes = new LinkedHashMap<>();
    private final Set<Turn> unanswered = new LinkedHashSet<>();
    private final Set<Turn> calling = new LinkedHashSet<>();
    private final Set<Mailbox> stranded = new LinkedHashSet<>();
    private final Queue<Turn> suspects = new PriorityQueue<>(Comparator.comparingInt(Turn::runs));
    private @Nullable Turn suspectAtLarge;
    private long aloneUntilMs;
    private long openedAtMs;
    private final NavigableMap<Long, ShardRecord.Unfinished> unfinished = new TreeMap<>();
    private List<Runnable> afterCommit = new ArrayList<>();
    private List<Runnable> committing = List.of();
    private Phase phase = Phase.OPENING;
    private @Nullable Failure damage;
    private int running;
    private int outgoing;
    private boolean hasOwed;
    private long lastOrder;
    private long closeByMs;
    private boolean otherCodeFollows;

    public ShardCore(Effects effects) {
        this.effects = effects;
        answers = new CallerAnswers(effects::write);
    }

    public void replay(ShardRecord record) {
        switch (record) {
            case ShardRecord.Answered answer -> answers.replay(answer);
            case ShardRecord.Floor floor -> answers.replay(floor);
            case ShardRecord.Unfinished call -> {
                unfinished.put(call.order(), call);
                lastOrder = Math.max(lastOrder, call.order());
            }
            case ShardRecord.Finished(long order) -> unfinished.remove(order);
            case ShardRecord.State _, ShardRecord.Remembered _ -> {}
        }
    }

    private void store(ShardRecord record) {
        replay(record);
        effects.write(record);
    }

    private void afterCommit(Runnable then) {
        afterCommit.add(then);
        effects.commitSoon();
    }

    /** The log has been replayed. */
    public void opened(Function<ShardRecord.Unfinished, Fate> fates) {
        if (phase != Phase.OPENING) {
            return;
        }
        phase = Phase.OPEN;
        openedAtMs = effects.ageMs();
        for (ShardRecord.Unfinished left : List.copyOf(unfinished.values())) {
            Fate fate = fates.apply(left);
            ShardRecord.Begun begun = left.begun();
            if (fate == Fate.ABANDONED) {
                store(new ShardRecord.Finished(left.order()));
            } else if (fate == Fate.NEEDS_OTHER_CODE || (begun != null && begun.runs() >= MOST_RUNS)) {
                Mailbox box = mailboxes.computeIfAbsent(left.key(), Mailbox::new);
                box.stranded =
                        Stream.concat(box.stranded.stream(), Stream.of(left)).toList();
                box.patientUntilMs = begun == null || fate != Fate.NEEDS_OTHER_CODE
                        ? box.patientUntilMs
                        : effects.ageMs() + STRANDED_PATIENCE_MS;
                stranded.add(box);
            } else if (begun == null) {
                Turn.Child child = new Turn.Child(left.call(), left.code());
                child.stored = left;
                outgoing++;
                effects.send(child);
            } else {
                Turn turn = new Turn(left);
                turn.mayCall = true;
                mailboxes.computeIfAbsent(left.key(), Mailbox::new).running = turn;
                running++;
                if (begun.runs() < SUSPECT_AT_RUNS) {
                    runAgain(turn);
                } else {
                    suspects.add(turn);
                }
            }
        }
        List<Turn> early = List.copyOf(unanswered);
        early.forEach(this::enqueue);
    }

    /** The run is counted first, as it may be what kills the JVM. */
    private void runAgain(Turn turn) {
        ShardRecord.Unfinished left = requireNonNull(turn.begun);
        ShardRecord.Begun by = requireNonNull(left.begun());
        turn.begun = new ShardRecord.Unfinished(
                left.order(),
                left.key(),
                left.call(),
                left.code(),
                new ShardRecord.Begun(by.id(), by.job(), by.number(), by.runs() + 1));
        store(turn.begun);
        afterCommit(() -> {
            if (isCurrent(turn)) {
                effects.run(turn);
            }
        });
    }

    boolean hasSuspectAtLarge() {
        return suspectAtLarge != null && isCurrent(suspectAtLarge) && effects.ageMs() < aloneUntilMs;
    }

    /** Returns the call that has waited long enough to run alone. */
    Optional<Turn> nextSuspect() {
        return Optional.ofNullable(suspects.peek())
                .filter(turn -> effects.ageMs() >= openedAtMs + SUSPECT_WAIT_MS * turn.runs());
    }

    void runSuspect() {
        suspectAtLarge = suspects.remove();
        aloneUntilMs = effects.ageMs() + ALONE_MS;
        runAgain(suspectAtLarge);
    }

    /** The log cannot be read, so every call fails. */
    public void damaged(Failure why) {
        damage = why;
        List.copyOf(unanswered).forEach(turn -> answer(turn, why));
    }

    public void receive(Turn.Caller caller, ToProcess.CallEntity order) {
        if (phase.compareTo(order.fromHost() ? Phase.CLOSING : Phase.OPEN) > 0 || damage != null) {
            caller.answer(order.id(), phase == Phase.OPENING ? damage : null);
            return;
        }
        Turn turn = new Turn(caller, order);
        unanswered.add(turn);
        if (phase != Phase.OPENING) {
            enqueue(turn);
        }
    }

    private void enqueue(Turn turn) {
        answers.raiseFloor(turn.job, requireNonNull(turn.order).floor());
        Mailbox box = mailboxes.computeIfAbsent(turn.call.key(), Mailbox::new);
        box.waiting.add(turn);
        advance(box);
    }

    private void advance(Mailbox box) {
        while (!box.isBusy()) {
            Turn turn = box.stranded.isEmpty() ? box.waiting.poll() : nextOfStranded(box);
            if (turn == null) {
                if (box.stranded.isEmpty()) {
                    mailboxes.remove(box.key);
                    stranded.remove(box);
                }
                return;
            }
            Outcome known = turn.begun == null ? answers.find(turn) : null;
            if (known == null) {
                box.running = turn;
                running++;
                effects.run(turn);
            } else {
                afterCommit(() -> answer(turn, known));
            }
        }
    }

    private @Nullable Turn nextOfStranded(Mailbox box) {
        for (Turn turn : box.waiting) {
            ShardRecord.Unfinished left =
                    box.stranded.stream().filter(turn::repeats).findFirst().orElse(null);
            if (left != null) {
                box.waiting.remove(turn);
                box.stranded = box.stranded.stream()
                        .filter(each -> each.order() != left.order())
                        .toList();
                turn.begun = left;
                turn.mayCall = true;
                return turn;
            }
        }
        Turn turn = effects.ageMs() < box.patientUntilMs ? null : box.waiting.poll();
        if (turn != null && turn.call.mode() == EntityCall.Mode.DELETE && answers.find(turn) == null) {
            box.stranded.forEach(left -> store(new ShardRecord.Finished(left.order())));
            box.stranded = List.of();
        } else if (turn != null) {
            ShardRecord.Begun begun = box.stranded.getFirst().begun();
            turn.verdict = new Failure(
                    Failure.Kind.TASK_FAILED,
                    "the entity was lost in the middle of calls to other entities, and "
                            + (begun != null && begun.runs() >= MOST_RUNS
                                    ? "finishing them has crashed " + MOST_RUNS + " JVMs;"
                                    : "the kind's code cannot finish them; deploy the code that made them, or")
                            + " give them up with jvmOptions(\"-Dtroupe.entities.abandon=true\")");
        }
        return turn;
    }

    public boolean isCurrent(Turn turn) {
        Mailbox box = mailboxes.get(turn.call.key());
        return box != null && (turn.equals(box.running) || turn.equals(box.aside));
    }

    /** Returns whether a turn must {@link #begin} before it makes a call. A read that only reads can simply run again. */
    public boolean mustBegin(Turn turn, EntityCall call) {
        return !turn.mayCall && (turn.call.mode() != EntityCall.Mode.READ || call.mode() != EntityCall.Mode.READ);
    }

    /** Records that a turn is about to call others, and says when that is stored. */
    public void begin(Turn turn, String code, Runnable then) {
        if (turn.begun == null) {
            answers.storeReads(turn, effects.ageMs());
            turn.begun = new ShardRecord.Unfinished(
                    lastOrder + 1,
                    turn.call.key(),
                    turn.call,
                    code,
                    new ShardRecord.Begun(turn.id().toString(), turn.job, turn.number, 1));
            store(turn.begun);
        }
        afterCommit(() -> {
            turn.mayCall = true;
            then.run();
        });
    }

    /** Gives a turn's call a request id, which is the same if the turn runs again. It ends with {@link #childFinished}. */
    public Turn.Child childOf(Turn turn, EntityCall call, String code) {
        turn.callsByEntity = turn.callsByEntity == null ? new HashMap<>() : turn.callsByEntity;
        int count = turn.callsByEntity.merge(call.kind() + "\n" + call.key(), 1, Integer::sum);
        ShardRecord.Begun begun = turn.mayCall ? requireNonNull(turn.begun).begun() : null;
        Turn.Child child = new Turn.Child(
                begun == null || call.request() != null
                        ? call
                        : call.withRequest(EntityCall.OF_AN_ENTITY + begun.id() + "/" + count),
                code);
        return adopt(turn, child);
    }

    /** Notes a call of the entity's constructor, which is not made each time that the turn runs, and so is only searched for cycles. */
    public Turn.Child passingChildOf(Turn turn, EntityCall call) {
        Turn.Child child = new Turn.Child(call, "");
        child.passing = true;
        return adopt(turn, child);
    }

    private Turn.Child adopt(Turn turn, Turn.Child child) {
        turn.children = turn.children == null ? new LinkedHashSet<>() : turn.children;
        turn.children.add(child);
        calling.add(turn);
        return child;
    }

    /** The turn is null if it was an earlier host's. */
    public void childFinished(@Nullable Turn turn, Turn.Child child) {
        if (turn != null) {
            requireNonNull(turn.children).remove(child);
        }
        if (child.stored != null && phase.compareTo(Phase.CLOSING) <= 0) {
            store(new ShardRecord.Finished(child.stored.order()));
            child.stored = null;
            outgoing--;
            hasOwed = true;
            afterCommit(() -> {});
            closeIfQuiet();
        }
    }

    public void finish(Turn turn, Turn.Result result) {
        if (!isCurrent(turn)) {
            return;
        }
        long ageMs = effects.ageMs();
        EntityCall call = turn.call;
        if (result.state() != null) {
            effects.write(result.state());
        }
        if (result.remembered() != null) {
            long days = call.isFrom(EntityCall.OF_A_DURABLE_JOB) ? DAYS_FOR_DURABLE_JOBS : 1;
            effects.write(new ShardRecord.Remembered(
                    call.key(),
                    requireNonNull(call.request()),
                    ageMs + days * EntityCall.REMEMBERED_MS,
                    result.remembered()));
        }
        if (call.mode() == EntityCall.Mode.READ && turn.begun == null) {
            answers.read(turn, result.outcome());
        } else {
            answers.store(turn, result.outcome(), ageMs);
        }
        if (turn.begun != null) {
            store(new ShardRecord.Finished(turn.begun.order()));
        }
        if (turn.children != null) {
            calling.remove(turn);
            turn.children.stream()
                    .filter(child -> child.call.mode() != EntityCall.Mode.READ && !child.passing)
                    .forEach(child -> {
                        child.stored =
                                new ShardRecord.Unfinished(lastOrder + 1, call.key(), child.call, child.code, null);
                        store(child.stored);
                        outgoing++;
                    });
        }
        afterCommit(() -> answer(turn, result.outcome()));
        Mailbox box = requireNonNull(mailboxes.get(call.key()));
        box.running = turn.equals(box.running) ? null : box.running;
        box.aside = turn.equals(box.aside) ? null : box.aside;
        running--;
        advance(box);
        closeIfQuiet();
    }

    private void answer(Turn turn, @Nullable Outcome outcome) {
        if (unanswered.remove(turn)) {
            requireNonNull(turn.caller).answer(turn.id(), outcome);
        }
    }

    public void probed(ToProcess.Probe probe) {
        Mailbox box = mailboxes.get(probe.key());
        Turn victim = box == null ? null : CycleSearch.probed(box, probe.waits(), effects);
        if (box != null && victim != null) {
            box.waiting.remove(victim);
            Outcome known = answers.find(victim);
            if (known == null) {
                box.aside = victim;
                running++;
                effects.run(victim);
            } else {
                afterCommit(() -> answer(victim, known));
            }
        }
    }

    public void jobEnded(long job) {
        if (phase == Phase.OPEN && answers.ended(job, effects.ageMs())) {
            effects.commitSoon();
        }
    }

    /** Writes again all that it needs of the log, as the oldest batches are about to go. */
    public void rewrite() {
        answers.rewrite(effects.ageMs());
        unfinished.values().forEach(effects::write);
    }

    /** A commit of all that has been written begins. */
    public void committing() {
        committing = afterCommit;
        afterCommit = new ArrayList<>();
    }

    public void committed() {
        List<Runnable> due = committing;
        committing = List.of();
        if (phase != Phase.CLOSED) {
            due.forEach(Runnable::run);
            closeIfQuiet();
        }
    }

    /** Lets running calls finish, for a while, and turns the others back. */
    public void close(boolean forOtherCode) {
        if (phase == Phase.OPENING) {
            abort();
        } else if (phase == Phase.OPEN) {
            phase = Phase.CLOSING;
            otherCodeFollows = forOtherCode;
            closeByMs = effects.ageMs() + (forOtherCode ? CLOSING_FOR_OTHER_CODE_MS : CLOSING_MS);
            turnBack(turn -> !requireNonNull(turn.order).fromHost());
            closeIfQuiet();
        }
    }

    private void turnBack(Predicate<Turn> which) {
        for (Mailbox box : mailboxes.values()) {
            box.waiting.stream().filter(which).forEach(turn -> answer(turn, null));
            box.waiting.removeIf(which);
        }
    }

    private void stopTurns() {
        turnBack(_ -> true);
        for (Mailbox box : mailboxes.values()) {
            Stream.of(box.running, box.aside).filter(Objects::nonNull).forEach(turn -> {
                answer(turn, null);
                effects.interrupt(turn);
            });
        }
        mailboxes.clear();
        calling.clear();
        stranded.clear();
        suspects.clear();
    }

    private void closeIfQuiet() {
        if (phase == Phase.CLOSING
                && ((running == 0 && (outgoing == 0 || !otherCodeFollows)) || effects.ageMs() >= closeByMs)) {
            phase = Phase.LAST_COMMIT;
            stopTurns();
        }
        if (phase == Phase.LAST_COMMIT && afterCommit.isEmpty() && committing.isEmpty()) {
            abort();
        }
    }

    /** Closes at once, as when another host has the log. All unanswered calls are turned back, though some may be stored. */
    public void abort() {
        if (phase != Phase.CLOSED) {
            boolean left = (phase == Phase.OPENING && damage == null) || running + outgoing > 0;
            phase = Phase.CLOSED;
            stopTurns();
            List.copyOf(unanswered).forEach(turn -> answer(turn, null));
            effects.closed(left);
        }
    }

    public void tick() {
        long ageMs = effects.ageMs();
        calling.forEach(turn -> CycleSearch.tick(turn, ageMs, effects));
        for (Mailbox box : mailboxes.values()) {
            if (box.running != null) {
                CycleSearch.tickOutside(box.running, ageMs, effects);
            }
        }
        List.copyOf(stranded).forEach(this::advance);
        closeIfQuiet();
    }

    public boolean isClosed() {
        return phase == Phase.CLOSED;
    }

    boolean isQuiet() {
        return (phase != Phase.OPENING || damage != null) && running + outgoing == 0 && unanswered.isEmpty();
    }

    /** Returns whether calls that have outlasted their makers have been under way since this was last asked. */
    boolean takeOwing() {
        boolean owing = hasOwed || outgoing > 0;
        hasOwed = false;
        return owing;
    }

    int running() {
        return running;
    }
}
