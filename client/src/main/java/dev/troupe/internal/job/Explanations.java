package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.Reason;
import dev.troupe.internal.wire.RefId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out what a task, an actor or a ref is waiting for. Where that is resources, the ledger knows the rest. */
final class Explanations {
    private static final int MOST_ROWS = 10_000;

    private final Job job;

    Explanations(Job job) {
        this.job = job;
    }

    private Stream<Actor> liveActors() {
        return job.actors.all().stream().filter(actor -> !actor.foreign && actor.death == null);
    }

    private Stream<Task> unfinishedTasks() {
        return job.entries.all().stream()
                .filter(entry -> entry.producer != null && entry.producer.isUnfinished())
                .map(entry -> requireNonNull(entry.producer))
                .distinct();
    }

    /** Finds work by its id or its name. Of several with one name, it takes the oldest. */
    @Nullable
    Work find(String subject) {
        Entry entry = entryOf(subject);
        if (entry != null) {
            return entry.actor != null ? entry.actor : job.tasks.unfinished(entry.id);
        }
        return Stream.<Work>concat(liveActors(), unfinishedTasks())
                .filter(work -> subject.equals(work.name()) || (work instanceof Actor && isId(subject, work.id)))
                .findFirst()
                .orElse(null);
    }

    private @Nullable Entry entryOf(String subject) {
        boolean ours = subject.startsWith(job.settings.id() + "-");
        return ours
                ? job.entries.all().stream()
                        .filter(entry -> isId(subject, entry.id))
                        .findFirst()
                        .orElse(null)
                : null;
    }

    private static boolean isId(String subject, RefId id) {
        return subject.endsWith(Long.toString(id.number())) && subject.equals(id.toString());
    }

    static String subjectOf(Work work) {
        String kind = work instanceof Task task ? (task.target == null ? "task " : "call ") : "actor ";
        return kind + work.id + " (" + (work.name() == null ? work.shortSite() : work.name()) + ")";
    }

    void explain(String subject, Consumer<Finding> answer) {
        Entry entry = entryOf(subject);
        Work work = entry == null ? find(subject) : null;
        if (entry != null) {
            explain(entry, answer::accept);
        } else if (work != null) {
            reasonOf(
                    work,
                    reason -> answer.accept(
                            new Finding.Explained(subjectOf(work), job.caching.explain(work.id, reason))));
        } else {
            answer.accept(job.caching.explained().stream()
                    .filter(id -> isId(subject, id))
                    .<Finding>map(
                            id -> new Finding.Explained("ref " + id, job.caching.explain(id, new Reason.Released())))
                    .findFirst()
                    .orElseGet(() -> new Finding.Unknown(List.of())));
        }
    }

    void explain(Entry entry, Consumer<Finding.Explained> answer) {
        Work work = entry.actor != null ? entry.actor : job.tasks.unfinished(entry.id);
        Consumer<Reason> then = reason -> answer.accept(new Finding.Explained(
                work == null ? "ref " + entry.id : subjectOf(work), job.caching.explain(entry.id, reason)));
        GroupAddress group = job.groups.awaitedBy(entry);
        if (work != null) {
            reasonOf(work, then);
        } else if (group != null) {
            askLedger(
                    new Query.Explain(group.id().toString()),
                    why -> then.accept(new Reason.Awaits("group " + group, why)));
        } else if (entry.outcome instanceof Failure failure) {
            then.accept(new Reason.Settled(failure.message()));
        } else if (Entries.haveValues(List.of(entry))) {
            then.accept(new Reason.Settled(null));
        } else {
            then.accept(
                    entry.parts == null
                            ? new Reason.Delayed("its value to be made again")
                            : awaitsArgument(entry.parts));
        }
    }

    private void reasonOf(Work work, Consumer<Reason> then) {
        if (work.waiter != null) {
            then.accept(awaitsArgument(work.waiter.inputs));
        } else if (work.queuedIn != null) {
            job.pools.declare(work.queuedIn);
            askLedger(new Query.Shortage(work.shape()), then);
        } else if (work instanceof Task task && task.lookingUp) {
            then.accept(new Reason.Delayed("its driver to look in the task cache"));
        } else if (work instanceof Actor actor) {
            then.accept(whereIs(actor));
        } else if (work instanceof Task task && task.attempt != null) {
            then.accept(new Reason.Placed(
                    stateOf(task, task.attempt.lease), List.of(job.peers.nameOf(task.attempt.lease.node))));
        } else {
            Actor target = requireNonNull(((Task) work).target);
            if (target.alive) {
                then.accept(new Reason.BehindCalls(target.label()));
            } else {
                reasonOf(target, why -> then.accept(new Reason.Awaits(target.label(), why)));
            }
        }
    }

    private void askLedger(Query query, Consumer<Reason> then) {
        job.inquiries.askLedger(
                query,
                finding -> then.accept(
                        finding instanceof Finding.Explained explained
                                ? explained.reason()
                                : new Reason.Delayed("the heads to hear of it")));
    }

    private Reason awaitsArgument(List<Entry> inputs) {
        List<Entry> missing = missing(inputs).toList();
        if (missing.isEmpty()) {
            return new Reason.Delayed("its last argument to be handed over");
        }
        Entry first = missing.getFirst();
        Task maker = job.tasks.unfinished(first.id);
        return new Reason.AwaitsArgument(
                first.id + (maker == null ? "" : ", from " + maker.label()), missing.size() - 1);
    }

    private static Stream<Entry> missing(List<Entry> inputs) {
        return inputs.stream()
                .flatMap(input -> input.parts != null
                        ? missing(input.parts)
                        : Stream.of(input).filter(each -> each.outcome == null));
    }

    private Reason whereIs(Actor actor) {
        if (actor.death != null) {
            return new Reason.Settled(actor.death.message());
        }
        if (actor.lease == null) {
            return new Reason.Delayed("the job that runs it to start it");
        }
        String state = !actor.alive
                ? "is being constructed"
                : actor.lease.attempts.isEmpty() ? "is alive" : "is running a call";
        return new Reason.Placed(state, List.of(job.peers.nameOf(actor.lease.node)));
    }

    private static String stateOf(Task task, Lease lease) {
        int ahead = (int) lease.attempts.keySet().stream()
                .takeWhile(id -> !id.equals(task.id))
                .count();
        if (ahead >= lease.width()) {
            return "is queued behind " + ahead + (ahead == 1 ? " other" : " others");
        }
        return lease.blocked ? "is blocked in a wait of its own, and lends its CPUs," : "is running";
    }

    List<Finding.WorkRow> actors() {
        return liveActors()
                .limit(MOST_ROWS)
                .map(actor -> actor.lease == null
                        ? unplaced(actor)
                        : rowOf(actor, actor.alive ? "alive" : "starting", actor.lease))
                .toList();
    }

    /** Lists what has a worker first, so that a long queue does not hide it. */
    List<Finding.WorkRow> tasks() {
        List<Finding.WorkRow> rows = new ArrayList<>();
        for (Lease lease : job.leases.all()) {
            int place = 0;
            for (Attempt attempt : lease.attempts.values()) {
                String state = place++ >= lease.width() ? "queued" : lease.blocked ? "blocked" : "running";
                if (attempt.isCurrent() && (rows.size() < MOST_ROWS / 2 || place == 1)) {
                    rows.add(rowOf(attempt.task, state, lease));
                }
            }
        }
        unfinishedTasks()
                .filter(task -> task.attempt == null)
                .limit(Math.max(0, MOST_ROWS - rows.size()))
                .forEach(task -> rows.add(unplaced(task)));
        return rows;
    }

    private Finding.WorkRow unplaced(Work work) {
        return rowOf(work, work.waiter != null ? "waiting" : "queued", null);
    }

    private Finding.WorkRow rowOf(Work work, String state, @Nullable Lease lease) {
        return new Finding.WorkRow(
                work.id,
                job.settings.id(),
                work.name() == null ? work.shortSite() : work.name(),
                state,
                lease == null ? null : job.peers.nameOf(lease.node));
    }
}
