package dev.troupe.internal.job;

import dev.troupe.internal.channel.Core;
import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.results.ResultKeeper;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.JobOrigin;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.WorkerId;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The Job core. It owns one job's tasks ({@link TaskLifecycle}, retried by {@link TaskRetries}), its refs
 * ({@link RefGraph}), its leases ({@link LeaseScheduler}) and its actors ({@link OwnActors}); this class only wires those
 * parts and routes messages to them. A part calls only parts that were made before it, or a callback that is given here.
 *
 * <p>A task has at most one current attempt, whose report alone counts, and its outcome is final. A value is freed once
 * no process, task or value holds its ref. Each caller's calls reach an actor in order.
 *
 * <p>Nothing is stored, so the job dies with its driver. A lost worker's tasks are retried and its actors restarted, a
 * lost value is rebuilt by {@link TaskLineage}, and a new ledger is told anew all that the job holds and wants.
 */
public final class JobCore implements Core {
    private final JobSettings settings;
    private final Endpoint endpoint;
    private final EventLoop loop = new EventLoop();
    private final JobPeers peers;
    private final RecordRequests records;
    private final PendingQueries queries;
    private final BlobLocations blobs;
    private final RefGraph refs;
    private final JobLeases leases;
    private final LeaseScheduler scheduler;
    private final HistoryReporter history;
    private final BackPressure backPressure;
    private final TaskLifecycle tasks;
    private final DurableTasks durable;
    private final TaskRetries retries;
    private final Streams streams;
    private final CacheLookups cache;
    private final ActorCalls calls;
    private final OwnActors actors;
    private final ActorRegistration registration;
    private final ForeignActors foreignActors;
    private final ActorMigration migration;
    private final ActorUpgrades upgrades;
    private final EntityCalls entities;
    private final ActorRoutes routes;
    private final BlobMigration blobMigration;
    private final JobGroups groups;
    private final TrialRelay trials;
    private final DeadlockDetector deadlocks;
    private final WorkerReports reports;
    private final Inspection inspection;
    private final Explanations explanations;
    private @Nullable DriverRoute route;

    /** What the job wants the cluster to be able to hold. */
    private List<Amounts> floor = List.of();

    private boolean finishing;
    private boolean finishSaid;
    private boolean over;

    /** Makes a job that sends its frames to the network, and hands what it tells the driver to the driver. */
    public JobCore(JobSettings settings, Consumer<Frame> network, Consumer<ToProcess> driver) {
        this(settings, network, driver, null);
    }

    /** With a keeper, the job is durable. The keeper's callbacks must come through {@link #fromKeeper}. */
    public JobCore(
            JobSettings settings, Consumer<Frame> network, Consumer<ToProcess> driver, @Nullable ResultKeeper keeper) {
        this.settings = settings;
        JobCore core = this; // For the callbacks, which name parts that are made later.
        TaskEventLog log = new TaskEventLog();
        endpoint = new Endpoint(settings.id(), network);
        peers = new JobPeers(settings, loop, endpoint, driver);
        records = new RecordRequests(loop, peers);
        queries = new PendingQueries(peers);
        blobs = new BlobLocations(peers);
        refs = new RefGraph(
                settings,
                loop,
                peers,
                blobs,
                log,
                task -> core.tasks.runAgain(task),
                actor -> core.actors.unheld(actor),
                entry -> core.durable.unshelve(entry));
        leases = new JobLeases(
                loop, peers, task -> core.retries.timedOut(task), actor -> core.migration.consider(actor));
        scheduler =
                new LeaseScheduler(loop, peers, blobs, refs, leases, work -> core.groups.refuses(work), this::start);
        history = new HistoryReporter(loop, endpoint, peers, leases, log);
        backPressure = new BackPressure(loop, peers, settings.queueBytes(), held -> core.deadlocks.mayProgress(held));
        durable = new DurableTasks(
                keeper,
                loop,
                peers,
                refs,
                leases,
                log,
                actor -> core.actors.find(actor) != null,
                task -> core.tasks.queueWhenReady(task, false),
                (task, outcomes) -> core.tasks.publish(task, outcomes));
        tasks = new TaskLifecycle(
                loop,
                peers,
                refs,
                leases,
                scheduler,
                history,
                backPressure,
                durable,
                task -> core.cache.looksUp(task),
                call -> core.calls.finished(call));
        retries = new TaskRetries(peers, leases, history, tasks, new Backoffs(loop, tasks));
        streams = new Streams(peers, refs, tasks);
        cache = new CacheLookups(peers, refs, log, tasks, settings.caches());
        calls = new ActorCalls(loop, refs, history, backPressure, tasks, actor -> core.foreignActors.locate(actor));
        actors = new OwnActors(
                loop,
                peers,
                refs,
                leases,
                scheduler,
                log,
                backPressure,
                calls,
                (actor, place, move) -> core.registration.publish(actor, place, move));
        registration = new ActorRegistration(loop, peers, refs, records, actors);
        foreignActors = new ForeignActors(loop, peers, records, leases, calls);
        migration = new ActorMigration(peers, refs, leases, log, actors, calls);
        upgrades = new ActorUpgrades(settings.code(), loop, refs, records, actors, migration);
        entities = new EntityCalls(settings, loop, peers, records, tasks);
        routes = new ActorRoutes(loop, peers, calls, actors, migration);
        blobMigration = new BlobMigration(loop, endpoint, peers, blobs, registration);
        groups = new JobGroups(loop, peers, records, refs, leases, scheduler, this::fail);
        trials = new TrialRelay(loop, peers, groups);
        deadlocks = new DeadlockDetector(
                loop,
                refs,
                leases,
                scheduler,
                history,
                tasks,
                foreignActors,
                () -> core.entities.anyUnfinished() || core.retries.backoffs().busy(),
                groups);
        reports = new WorkerReports(
                loop, peers, refs, leases, scheduler, history, tasks, retries, calls, actors, foreignActors, migration);
        inspection = new Inspection(peers, blobs, refs, leases, log, actors, foreignActors, routes);
        explanations = new Explanations(
                endpoint, peers, queries, refs, leases, cache, actors, routes, entities, groups, inspection);
    }

    private boolean start(WorkItem work, JobLease lease) {
        return switch (work) {
            case JobTask task -> tasks.send(task, lease);
            case OwnActor.Construction construction -> actors.construct(construction.actor, lease);
        };
    }

    private void fail(WorkItem work, Failure failure) {
        switch (work) {
            case JobTask task -> tasks.fail(task, failure);
            case OwnActor.Construction construction -> actors.end(construction.actor, failure, OwnActors.Ending.FINAL);
        }
    }

    /** The driver has a new link to a node. */
    public void attached(DriverRoute newRoute, long nowMs) {
        loop.nowMs = nowMs;
        route = newRoute;
        peers.attachedTo = newRoute.node();
        endpoint.attach(newRoute);
        endpoint.tellLedger(new ToLedger.Register(newRoute, settings.movable()));
    }

    /** Makes this the job of a detached actor. It finishes when the actor dies. */
    public void host(HostedActorSpec hosting) {
        entities.hosting = RecordId.kindHostedBy(hosting.name()) != null;
        registration.host(hosting);
        JobOrigin creator = hosting.creator();
        if (creator != null) {
            startedBy(creator, "actor " + hosting.name(), true);
        }
    }

    /** Says when the driver started, since the epoch. Only a job that has a driver can give entities new code. */
    public void startedAt(long timeMs) {
        entities.startedMs = timeMs;
    }

    /** Says what listings show of the job. Unless the name is final, the file that submits the first task replaces it. */
    public void startedBy(JobOrigin origin, String name, boolean isFinal) {
        history.startedBy(origin, name, isFinal);
        registration.origin = origin;
    }

    /** Says what the driver's process will exit with once the job has ended. */
    public void exitsWith(int code) {
        history.exitsWith(code);
    }

    /** The driver is about to wait, so what has gathered for a fuller batch should leave now. */
    public void driverWaits() {
        scheduler.sendGathered();
    }

    public boolean awaitsEntities() {
        return !over && entities.anyUnfinished();
    }

    public void fromDriver(FromProcess message, long nowMs) {
        loop.nowMs = nowMs;
        if (!over) {
            fromProcess(peers.driver, message);
        }
    }

    /** Lets the job reach workers past their nodes. */
    public void use(ExpressLinks links) {
        peers.lanes.links = links;
    }

    public void laneOpened(WorkerId id) {
        Optional.ofNullable(peers.find(id)).ifPresent(peers.lanes::opened);
    }

    public void fromLane(WorkerId id, FromProcess.Express batch, long nowMs) {
        loop.nowMs = nowMs;
        JobProcess worker = peers.find(id);
        if (!over && worker != null) {
            peers.lanes.carried(worker);
            fromProcess(worker, batch);
        }
    }

    public void fromKeeper(Runnable callback, long nowMs) {
        loop.nowMs = nowMs;
        if (!over) {
            callback.run();
            refs.finishEvent();
        }
    }

    /** Asks the ledger to end the job. The driver is told when it has. */
    public void finish() {
        if (!finishing && !over) {
            finishing = true;
            cache.summarize();
            durable.summarize();
            history.announce();
        }
    }

    /** Returns the address of a node that the job uses. */
    public Optional<String> addressOf(NodeId node) {
        return peers.specOf(node).map(NodeSpec::address);
    }

    public Inspection inspect() {
        return inspection;
    }

    @Override
    public void receive(Frame frame, long nowMs) {
        loop.nowMs = nowMs;
        if (frame.from() instanceof LedgerId ledger) {
            follow(ledger);
        }
        for (Message message : endpoint.receive(frame, nowMs)) {
            if (!over && message instanceof ToJob news) {
                switch (frame.from()) {
                    case NodeId node -> fromNode(node, news);
                    case RecordId record when news instanceof ToJob.Listed listed -> records.answered(record, listed);
                    case RecordId record
                    when news instanceof ToJob.Unwritable why -> records.refused(record, why.reason());
                    default -> fromHeads(news);
                }
                refs.finishEvent();
            }
        }
    }

    private void fromProcess(JobProcess from, FromProcess message) {
        from.way.answered = true;
        switch (message) {
            case FromProcess.Express batch -> {
                if (peers.lanes.accept(from, batch)) {
                    batch.messages().forEach(each -> fromProcess(from, each));
                }
            }
            case FromProcess.Listening listening -> peers.lanes.listening(listening.address());
            case FromProcess.Submit submit -> {
                tasks.submit(from, submit, null);
                streams.openIfOne(submit.id(), submit.invocation());
            }
            case FromProcess.Emitted emitted -> streams.emitted(emitted);
            case FromProcess.CloseStream close -> streams.close(close);
            case FromProcess.Deferred deferred -> reports.deferred(deferred);
            case FromProcess.Nested nested -> tasks.submit(from, nested.submit(), leases.find(nested.lease()));
            case FromProcess.OpenRoute open -> routes.open(from, open, durable.isOn());
            case FromProcess.Admitted admitted -> routes.admitted(admitted);
            case FromProcess.Stalled stalled -> routes.stalled(stalled.route());
            case FromProcess.CloseRoute close -> routes.close(close.route(), close.calls());
            case FromProcess.Tally tally -> history.ranUnseen(tally);
            case FromProcess.Finished finished -> reports.finished(finished);
            case FromProcess.Release release -> refs.release(from, release.id(), release.holds());
            case FromProcess.Call call -> {
                OwnActor own = actors.find(call.actor().id());
                calls.call(from, own == null ? foreignActors.follow(call.actor()) : own, call);
                streams.openIfOne(call.id(), call.invocation());
            }
            case FromProcess.CallEntity call -> entities.call(from, call);
            case FromProcess.EntityAnswer answer -> entities.answered(from, answer);
            case FromProcess.Probe probe -> entities.probe(probe);
            case FromProcess.Trace trace -> new WaitTraces(peers, refs, entities).follow(from, trace.waits());
            case FromProcess.Upgrade upgrade -> upgrades.upgrade(from, upgrade);
            case FromProcess.Spawn spawn -> actors.spawn(from, spawn);
            case FromProcess.Put put -> refs.put(from, put.id(), put.outcome());
            case FromProcess.Spooled spooled -> refs.putSpooled(from, spooled.id(), spooled.function());
            case FromProcess.Restored restored -> refs.lineage.restored(restored.id(), restored.outcome());
            case FromProcess.LookedUp found -> cache.lookedUp(found);
            case FromProcess.Kept kept -> cache.kept(kept.ticket());
            case FromProcess.Gather gather -> refs.gather(from, gather.id(), gather.parts());
            case FromProcess.Watch watch -> refs.watch(from, watch.id());
            case FromProcess.AwaitGroup await -> groups.await(from, await.id(), await.group());
            case FromProcess.Dumped dumped -> queries.dumped(dumped);
            case FromProcess.Floor wanted -> {
                floor = wanted.bundles();
                endpoint.tellLedger(new ToLedger.Floor(floor));
            }
            case FromProcess.Steer steer -> trials.steer(steer.desired());
            case FromProcess.Verdict verdict -> trials.decided(verdict);
            case FromProcess.Show show -> history.show(show.experiment());
            case FromProcess.Cancel cancel -> tasks.cancel(cancel.id());
            case FromProcess.Kill kill -> actors.kill(kill.actor());
            case FromProcess.Writing writing -> blobs.writing(writing.blob(), writing.node());
            case FromProcess.Abandon abandon -> blobs.free(abandon.blob());
            case FromProcess.Ask ask -> ask(from, ask);
            case FromProcess.Printed printed -> reports.printed(from, printed);
            case FromProcess.Started started -> leases.started(started);
            case FromProcess.Spoiled spoiled -> reports.spoiled(spoiled.failed());
            case FromProcess.Bounced bounced -> reports.bounced(bounced);
            case FromProcess.Blocked blocked -> reports.blocked(blocked);
            case FromProcess.Constructed constructed -> reports.constructed(constructed);
            case FromProcess.Saved saved -> reports.saved(saved);
            case FromProcess.Stopped stopped -> reports.stopped(stopped);
        }
        refs.finishEvent();
    }

    private void ask(JobProcess from, FromProcess.Ask ask) {
        Consumer<JobReply> answer = reply -> peers.tell(from, new ToProcess.Answer(ask.request(), reply));
        Consumer<QueryResult> inform = finding -> answer.accept(new JobReply.Informed(finding));
        switch (ask.question()) {
            case JobRequest.Echo _ -> answer.accept(new JobReply.Done());
            case JobRequest.Capacity capacity -> backPressure.ask(from, capacity, answer);
            case JobRequest.Claim(FromProcess.Spawn spawn) -> {
                if (!spawn.options().detached()) {
                    durable.usesOrdinaryActor(from, spawn.parent(), spawn.id());
                }
                registration.claim(from, spawn, settings.code(), answer);
            }
            case JobRequest.FindActor find ->
                foreignActors.find(find.name(), reply -> {
                    if (reply instanceof JobReply.Found found && actors.find(found.actor()) != null) {
                        durable.usesOrdinaryActor(from, find.by(), found.actor());
                    }
                    answer.accept(reply);
                });
            case JobRequest.KillActor(RefId actor, String name) -> {
                actors.kill(actor);
                foreignActors.kill(actor);
                records.askOfActor(name, new ToRecord.Kill(actor), answer, _ -> answer.accept(new JobReply.Done()));
            }
            case JobRequest.OpenStream open -> answer.accept(streams.resume(from.attemptAt(open.task())));
            case JobRequest.StreamRoom room -> streams.awaitRoom(room, answer);
            case JobRequest.TakeItems take -> streams.take(from, take, answer);
            case JobRequest.DefineKind define -> entities.define(from, define, answer);
            case JobRequest.Hosting report ->
                entities.report(
                        report, answer, () -> actors.kill(report.report().host()));
            case JobRequest.Inquire inquire -> queries.askLedger(inquire.query(), inform);
            case JobRequest.Explain explain -> explanations.explain(explain.id(), inform);
            case JobRequest.OpenGroup open -> groups.open(open.spec(), open.tied() ? from : null, answer);
            case JobRequest.Keep keep -> cache.keep(from, keep, answer);
            case JobRequest.LookUp lookUp -> cache.lookUp(from, lookUp, answer);
            case JobRequest.Withhold withhold -> cache.withhold(from, withhold, answer);
            case JobRequest.Starting starting -> durable.starting(from.attemptAt(starting.task()), answer);
            case JobRequest.Shelve shelve ->
                durable.shelve(from.attemptAt(shelve.task()), shelve.results(), answer, retries::resultLost);
            case JobRequest.ReturnsHandle news -> {
                durable.returnsHandle(from.attemptAt(news.task()));
                answer.accept(new JobReply.Done());
            }
            case JobRequest.Report report -> trials.report(from, report.report(), answer);
            case JobRequest.FindGroup find -> groups.find(find.name(), answer);
            case JobRequest.CloseGroup close -> groups.close(close.group(), answer);
        }
    }

    private void fromNode(NodeId node, ToJob message) {
        switch (message) {
            case ToJob.FromWorker batch -> {
                JobProcess worker = peers.worker(batch.worker(), node);
                for (int i = 0; i < batch.messages().size(); i++) {
                    fromProcess(worker, batch.messages().get(i));
                }
            }
            case ToJob.Greeting greeting -> peers.greetedBy(greeting.node());
            case ToJob.LedgerIs current -> follow(current.ledger());
            case ToJob.Leased leased -> scheduler.granted(node, leased);
            case ToJob.Recall recall -> leases.recall(recall.lease());
            case ToJob.WorkerLost lost -> {
                JobProcess worker = peers.worker(lost.worker(), node);
                if (lost.loss() == ToJob.Loss.EVICTED) {
                    worker.leases.forEach(lease -> migration.reportKilled(node, lease));
                }
                workerLost(
                        worker,
                        lost.cause(),
                        lost.loss() == ToJob.Loss.WITH_A_KILLED_ACTOR ? ToJob.Loss.EVICTED : lost.loss());
            }
            case ToJob.Shared news -> peers.worker(news.worker(), node).shared = true;
            case ToJob.Overrunning news -> peers.worker(news.worker(), node).overrun = news.how();
            case ToJob.Frozen news -> leases.frozen(peers.worker(news.worker(), node), news.frozen());
            case ToJob.Copied copied -> blobs.copied(copied.blob(), node);
            case ToJob.Dropped dropped ->
                refs.lineage.copyLost(dropped.blob(), node, "where it was damaged or evicted");
            case ToJob.Draining news when news.draining() -> migration.drain(node);
            case ToJob.Draining _ -> {
                peers.draining.remove(node);
                blobMigration.cancel(node);
                registration.drainCalledOff(node);
            }
            case ToJob.Overdue _ -> {
                registration.overdue();
                migration.overdue(node);
            }
            case ToJob.HandOver order -> blobMigration.begin(node, order);
            case ToJob.Adopted answer -> blobMigration.adopted(node, answer);
            case ToJob.Located located -> foreignActors.located(located);
            case ToJob.Pressed _ -> peers.askToCollect();
            default -> fromHeads(message);
        }
    }

    private void fromHeads(ToJob message) {
        switch (message) {
            case ToJob.NodeGone gone -> nodeGone(gone.node(), gone.loss());
            case ToJob.Unfit unfit -> scheduler.failUnfit(unfit, this::fail);
            case ToJob.Crowded crowded -> deadlocks.crowded(crowded.shape());
            case ToJob.GroupStuck stuck -> groups.answerWaits(stuck.group(), stuck.why());
            case ToJob.Vacate vacate -> {
                JobLease lease = leases.find(vacate.lease());
                if (lease != null && lease.actor instanceof OwnActor actor) {
                    migration.move(actor);
                } else if (lease != null && lease.actor == null) {
                    retries.vacate(lease);
                }
            }
            case ToJob.Stopping stopping -> migration.clusterStops(loop.nowMs + stopping.graceMs(), stopping.force());
            case ToJob.Keeping keeping -> registration.headsAreKeeping(keeping.done());
            case ToJob.ActorKilled killed -> actors.kill(killed.actor());
            case ToJob.Upgrading order -> upgrades.ordered(order.actor());
            case ToJob.Found found -> queries.found(found);
            case ToJob.Warning warning -> peers.warn(warning.text());
            case ToJob.GroupIs news -> groups.changed(news.group(), news.ended());
            case ToJob.Steered steered -> trials.ordered(steered.order());
            case ToJob.Survey survey -> explanations.answer(survey);
            case ToJob.Ended ended -> {
                over = true;
                peers.tell(peers.driver, new ToProcess.Over(ended.reason()));
            }
            default -> throw new IllegalArgumentException("only a node can say " + message);
        }
    }

    private void follow(LedgerId ledger) {
        if (route != null && endpoint.follow(ledger)) {
            endpoint.tellLedger(new ToLedger.Register(route, settings.movable()));
            peers.resend();
            scheduler.resend();
            groups.resend();
            trials.resend();
            if (!floor.isEmpty()) {
                endpoint.tellLedger(new ToLedger.Floor(floor));
            }
            queries.resend();
            history.resend();
            finishSaid = false;
        }
    }

    private void workerLost(JobProcess worker, String cause, ToJob.Loss loss) {
        peers.remove(worker);
        List<JobLease> lost = List.copyOf(worker.leases);
        lost.forEach(leases::remove);
        refs.releaseAll(worker);
        blobs.writerLost(worker.id);
        queries.workerLost(worker);
        groups.workerLost(worker);
        boolean crashed = loss == ToJob.Loss.CRASHED && !worker.ending;
        lost.forEach(lease -> trials.leaseLost(lease, crashed));
        reports.lost(lost, cause, loss, crashed);
        entities.workerLost(worker, cause, crashed);
        routes.callerLost(worker);
    }

    private void nodeGone(NodeId node, ToJob.Loss reported) {
        ToJob.Loss loss = peers.isUnanswered(node) ? ToJob.Loss.IDLE : reported;
        blobs.on(node).forEach(blob -> refs.lineage.copyLost(blob, node, "which was lost"));
        String cause = "node " + peers.nameOf(node) + " was lost";
        for (JobProcess worker : peers.workersOn(node)) {
            // The kernel may kill a whole container for one worker's overrun, so that counts as a crash of the worker.
            if (worker.overrun != null && loss == ToJob.Loss.WITH_ITS_NODE) {
                workerLost(worker, cause + " as it ran out of memory: " + worker.overrun, ToJob.Loss.CRASHED);
            } else {
                workerLost(worker, cause, loss);
            }
        }
        blobMigration.nodeGone(node);
        peers.forget(node);
    }

    @Override
    public void tick(long nowMs) {
        loop.nowMs = nowMs;
        if (over) {
            return;
        }
        leases.tick();
        scheduler.tick();
        actors.tick();
        registration.tick();
        foreignActors.tick();
        upgrades.tick();
        retries.backoffs().tick();
        entities.tick();
        groups.tick();
        migration.tick(nowMs);
        backPressure.tick();
        trials.tick();
        records.tick();
        refs.finishEvent();
        history.tick();
        peers.lanes.tick();
        endpoint.tick(nowMs);
    }

    @Override
    public void flush(long nowMs) {
        loop.nowMs = nowMs;
        if (over) {
            return;
        }
        do {
            refs.finishEvent();
            if (!durable.isBehind()) {
                scheduler.flush();
            }
        } while (calls.flush() || routes.flush() || entities.flush() || streams.flush());
        if (registration.hostingIsOver() && !leases.awaitsKilledActor()) {
            finish();
        }
        // What the job has asked of records, such as closing a detached group, must take effect first.
        if (finishing && !finishSaid && !records.expectsAnswers()) {
            finishSaid = true;
            history.report();
            endpoint.tellLedger(new ToLedger.Finish());
        }
        blobMigration.flush();
        peers.flush();
        endpoint.flush(nowMs);
    }

    @Override
    public boolean busy() {
        boolean working = endpoint.busy() || scheduler.busy() || leases.busy() || backPressure.busy() || history.busy();
        return !over
                && (working
                        || actors.busy()
                        || registration.busy()
                        || foreignActors.busy()
                        || upgrades.busy()
                        || retries.backoffs().busy()
                        || entities.busy()
                        || migration.busy()
                        || routes.busy()
                        || blobMigration.busy()
                        || records.busy()
                        || groups.busy()
                        || peers.lanes.busy()
                        || trials.busy());
    }

    public boolean usesEntities() {
        return entities.anyKnown();
    }
}
