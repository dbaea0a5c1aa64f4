package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.WaitReason;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds out what a task, an actor or a ref is waiting for. Where that is resources, the ledger knows the rest. */
record Explanations(
        Endpoint endpoint,
        JobPeers peers,
        PendingQueries queries,
        RefGraph refs,
        JobLeases leases,
        CacheLookups cache,
        OwnActors actors,
        ActorRoutes routes,
        EntityCalls entities,
        JobGroups groups,
        Inspection inspection) {
    private static final int MOST_ROWS = 10_000;

    void answer(ToJob.Survey survey) {
        // Tickets belong to one ledger, so a late answer must not go to the next.
        LedgerId asker = requireNonNull(endpoint.ledger());
        if (survey.query() instanceof Query.Objects) {
            answer(survey, asker);
        } else {
            routes.afterRecall(() -> answer(survey, asker));
        }
    }

    private void answer(ToJob.Survey survey, LedgerId asker) {
        Consumer<QueryResult> answer = part -> endpoint.send(asker, new ToLedger.Surveyed(survey.ticket(), part));
        switch (survey.query()) {
            case Query.Objects _ -> answer.accept(new QueryResult.Objects(inspection.objects(), List.of(), List.of()));
            case Query.Works of ->
                answer.accept(new QueryResult.Works(of.actors() ? actorRows() : taskRows(), List.of()));
            case Query.Explain explain -> explain(explain.subject(), answer);
            case Query.Stack stack -> stack(stack.subject(), stack.seconds(), answer);
            default -> throw new IllegalArgumentException("a job cannot answer " + survey.query());
        }
    }

    private void stack(String subject, int seconds, Consumer<QueryResult> answer) {
        WorkItem work = find(subject);
        JobLease lease = switch (work) {
            case JobTask task -> task.state instanceof Attempt attempt ? attempt.lease : null;
            case OwnActor.Construction construction -> construction.actor.state.lease();
            case null -> null;
        };
        if (work == null || lease == null) {
            explain(subject, answer);
            return;
        }
        String who = subjectOf(work) + " in " + peers.describe(lease.worker);
        queries.askForStack(
                lease,
                work.id,
                seconds,
                dump -> answer.accept(new QueryResult.Stack(who, dump.text(), dump.recording())));
    }

    private Stream<OwnActor> liveActors() {
        return actors.all().stream().filter(actor -> !actor.isDead());
    }

    /** Finds work by its id or its name. Of several with one name, it takes the oldest. */
    private @Nullable WorkItem find(String subject) {
        RefEntry entry = entryOf(subject);
        if (entry != null) {
            return entry.actor != null ? entry.actor.construction : refs.unfinishedProducer(entry.id);
        }
        return Stream.<WorkItem>concat(liveActors().map(actor -> actor.construction), refs.unfinishedTasks())
                .filter(work -> subject.equals(work.options.name())
                        || (work instanceof OwnActor.Construction && isId(subject, work.id)))
                .findFirst()
                .orElse(null);
    }

    private @Nullable RefEntry entryOf(String subject) {
        boolean ours = subject.startsWith(peers.job + "-");
        return ours
                ? refs.all().stream()
                        .filter(entry -> isId(subject, entry.id))
                        .findFirst()
                        .orElse(null)
                : null;
    }

    private static boolean isId(String subject, RefId id) {
        return subject.endsWith(Long.toString(id.number())) && subject.equals(id.toString());
    }

    private static String subjectOf(WorkItem work) {
        String kind = work instanceof JobTask task ? (task.target == null ? "task " : "call ") : "actor ";
        return kind + work.id + " (" + work.shortName() + ")";
    }

    private void explain(String subject, Consumer<QueryResult> answer) {
        RefEntry entry = entryOf(subject);
        WorkItem work = entry == null ? find(subject) : null;
        if (entry != null) {
            explain(entry, answer);
        } else if (work != null) {
            reasonOf(
                    work,
                    reason ->
                            answer.accept(new QueryResult.Explained(subjectOf(work), cache.explain(work.id, reason))));
        } else {
            answer.accept(cache.explained().stream()
                    .filter(id -> isId(subject, id))
                    .<QueryResult>map(
                            id -> new QueryResult.Explained("ref " + id, cache.explain(id, new WaitReason.Released())))
                    .findFirst()
                    .orElseGet(() -> new QueryResult.Unknown(List.of())));
        }
    }

    void explain(RefId id, Consumer<QueryResult> answer) {
        RefEntry entry = refs.find(id);
        if (entry == null) {
            answer.accept(new QueryResult.Explained("ref " + id, cache.explain(id, new WaitReason.Settled(null))));
        } else {
            explain(entry, answer);
        }
    }

    private void explain(RefEntry entry, Consumer<QueryResult> answer) {
        WorkItem work = entry.actor != null ? entry.actor.construction : refs.unfinishedProducer(entry.id);
        Consumer<WaitReason> then = reason -> answer.accept(new QueryResult.Explained(
                work == null ? "ref " + entry.id : subjectOf(work), cache.explain(entry.id, reason)));
        GroupAddress group = groups.awaitedBy(entry);
        if (work != null) {
            reasonOf(work, then);
        } else if (group != null) {
            askLedger(
                    new Query.Explain(group.id().toString()),
                    why -> then.accept(new WaitReason.Awaits("group " + group, why)));
        } else if (entry.outcome instanceof Failure failure) {
            then.accept(new WaitReason.Settled(failure.message()));
        } else if (entry.shelved || RefGraph.haveValues(List.of(entry))) {
            then.accept(new WaitReason.Settled(null));
        } else {
            then.accept(
                    entry.parts == null
                            ? new WaitReason.Delayed("its value to be made again")
                            : awaitsArgument(entry.parts));
        }
    }

    private void reasonOf(WorkItem work, Consumer<WaitReason> then) {
        switch (work.state) {
            case InputWait wait -> then.accept(awaitsArgument(wait.inputs));
            case WorkState.Queued queued -> {
                leases.declareDemand(queued.pool());
                askLedger(new Query.Shortage(work.shape()), then);
            }
            case Attempt attempt -> then.accept(placed(stateOf(attempt.task, attempt.lease), attempt.lease));
            case WorkState.Step.BACKING_OFF -> then.accept(new WaitReason.Delayed("the pause before its retry to end"));
            case WorkState.Step.IN_CACHE_LOOKUP ->
                then.accept(new WaitReason.Delayed("its driver to look in the task cache"));
            case WorkState.Step.IN_RECORD_LOOKUP ->
                then.accept(new WaitReason.Delayed("its driver to look among the job's records"));
            case WorkState.Step.BEING_RECORDED ->
                then.accept(new WaitReason.Delayed("the storage to take its outcome"));
            case WorkState.Step _ when work instanceof OwnActor.Construction it -> then.accept(whereIs(it.actor));
            case WorkState.Step _
            when work instanceof JobTask call && call.target instanceof CalledKind ->
                then.accept(entities.reasonOf(call));
            case WorkState.Step _ -> reasonOfCall(requireNonNull(((JobTask) work).target), then);
        }
    }

    private void reasonOfCall(Callee target, Consumer<WaitReason> then) {
        if (target.isAlive()) {
            then.accept(new WaitReason.BehindCalls(target.label()));
        } else if (target instanceof OwnActor own) {
            reasonOf(own.construction, why -> then.accept(new WaitReason.Awaits(target.label(), why)));
        } else {
            then.accept(new WaitReason.Awaits(target.label(), whereIs(target)));
        }
    }

    private void askLedger(Query query, Consumer<WaitReason> then) {
        queries.askLedger(
                query,
                finding -> then.accept(
                        finding instanceof QueryResult.Explained explained
                                ? explained.reason()
                                : new WaitReason.Delayed("the heads to hear of it")));
    }

    private WaitReason awaitsArgument(List<RefEntry> inputs) {
        List<RefEntry> missing = missing(inputs).toList();
        if (missing.isEmpty()) {
            return new WaitReason.Delayed("its last argument to be handed over");
        }
        RefEntry first = missing.getFirst();
        JobTask maker = refs.unfinishedProducer(first.id);
        return new WaitReason.AwaitsArgument(
                first.id + (maker == null ? "" : ", from " + maker.label()), missing.size() - 1);
    }

    private static Stream<RefEntry> missing(List<RefEntry> inputs) {
        return inputs.stream()
                .flatMap(input -> input.parts != null
                        ? missing(input.parts)
                        : Stream.of(input).filter(each -> each.outcome == null && !each.shelved));
    }

    private WaitReason whereIs(Callee actor) {
        return switch (actor.state) {
            case ActorState.Unplaced _ -> new WaitReason.Delayed("the job that runs it to start it");
            case ActorState.Constructing(JobLease lease) -> placed("is being constructed", lease);
            case ActorState.Moving(JobLease lease) -> placed("is about to move from its JVM", lease);
            case ActorState.Alive(JobLease lease) ->
                placed(actor.hasCallsOut() ? "is running a call" : "is alive", lease);
            case ActorState.Dying dying -> new WaitReason.Settled(dying.death().message());
            case ActorState.Dead(Failure death) -> new WaitReason.Settled(death.message());
        };
    }

    private WaitReason placed(String state, JobLease lease) {
        return new WaitReason.Placed(state, List.of(peers.nameOf(lease.node)));
    }

    private static String stateOf(JobTask task, JobLease lease) {
        int ahead = (int)
                lease.inTurn().takeWhile(attempt -> !attempt.task.equals(task)).count();
        if (ahead >= lease.width()) {
            return "is queued behind " + ahead + (ahead == 1 ? " other" : " others");
        }
        return isBlocked(task, lease) ? "is blocked in a wait of its own, and lends its CPUs," : "is running";
    }

    /** A task whose child runs on its lease was blocked when that began, and most likely waits for it. */
    private static boolean isBlocked(JobTask task, JobLease lease) {
        return lease.blocked
                || (lease.nested > 0 && lease.inTurn().anyMatch(each -> each.nested && task.equals(each.task.parent)));
    }

    private List<QueryResult.WorkRow> actorRows() {
        return liveActors()
                .limit(MOST_ROWS)
                .map(actor -> actor.state.lease() == null
                        ? unplaced(actor.construction)
                        : rowOf(actor.construction, actor.isAlive() ? "alive" : "starting", actor.state.lease()))
                .toList();
    }

    /** Lists what has a worker first, so that a long queue does not hide it. */
    private List<QueryResult.WorkRow> taskRows() {
        List<QueryResult.WorkRow> rows = new ArrayList<>();
        for (JobLease lease : leases.all()) {
            int place = 0;
            for (Attempt attempt : lease.inTurn().toList()) {
                String state =
                        place++ >= lease.width() ? "queued" : isBlocked(attempt.task, lease) ? "blocked" : "running";
                if (attempt.isCurrent() && (rows.size() < MOST_ROWS / 2 || place == 1)) {
                    rows.add(rowOf(attempt.task, state, lease));
                }
            }
        }
        refs.unfinishedTasks()
                .filter(task -> !(task.state instanceof Attempt))
                .limit(Math.max(0, MOST_ROWS - rows.size()))
                .forEach(task -> rows.add(unplaced(task)));
        return rows;
    }

    private QueryResult.WorkRow unplaced(WorkItem work) {
        return rowOf(work, work.state instanceof InputWait ? "waiting" : "queued", null);
    }

    private QueryResult.WorkRow rowOf(WorkItem work, String state, @Nullable JobLease lease) {
        return new QueryResult.WorkRow(
                work.id, peers.job, work.shortName(), state, lease == null ? null : peers.nameOf(lease.node));
    }
}
