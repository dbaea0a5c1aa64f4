package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Question;
import dev.troupe.internal.wire.Reason;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Reply;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToProcess;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Acts on what the driver and the workers say. */
final class ProcessInbox {
    private final Job job;

    ProcessInbox(Job job) {
        this.job = job;
    }

    void receive(Holder from, FromProcess message) {
        switch (message) {
            case FromProcess.Submit submit -> job.tasks.submit(from, submit);
            case FromProcess.Finished finished -> finished(finished);
            case FromProcess.Spoiled spoiled -> {
                onLease(
                        spoiled.failed().lease(),
                        lease -> job.tasks.spoiled(lease, spoiled.failed().task()));
                finished(spoiled.failed());
            }
            case FromProcess.Release release -> job.entries.release(from, release.id(), release.holds());
            case FromProcess.Call call -> job.calls.call(from, call);
            case FromProcess.Spawn spawn -> job.actors.spawn(from, spawn);
            case FromProcess.Put put -> job.entries.put(from, put.id(), put.outcome());
            case FromProcess.Spooled spooled -> job.entries.putSpooled(from, spooled.id(), spooled.function());
            case FromProcess.Restored restored -> job.lineage.restored(restored.id(), restored.outcome());
            case FromProcess.LookedUp found -> job.caching.lookedUp(found);
            case FromProcess.Kept kept -> job.caching.kept(kept.ticket());
            case FromProcess.Gather gather -> job.entries.gather(from, gather.id(), gather.parts());
            case FromProcess.Watch watch -> job.entries.watch(from, watch.id());
            case FromProcess.AwaitGroup await -> job.groups.await(from, await.id(), await.group());
            case FromProcess.Dumped dumped -> job.inquiries.dumped(dumped.ticket(), dumped.text());
            case FromProcess.Floor floor -> {
                job.floor = floor.bundles();
                job.endpoint.tellLedger(new ToLedger.Floor(job.floor));
            }
            case FromProcess.Steer steer -> job.trials.steer(steer.wish());
            case FromProcess.Verdict verdict -> job.trials.decided(verdict);
            case FromProcess.Show show -> job.chronicle.show(show.experiment());
            case FromProcess.Cancel cancel -> job.tasks.cancel(cancel.id());
            case FromProcess.Kill kill -> job.actors.kill(kill.actor());
            case FromProcess.Writing writing -> job.blobs.writing(writing.blob(), writing.node());
            case FromProcess.Abandon abandon -> job.blobs.free(abandon.blob());
            case FromProcess.Ask ask -> ask(from, ask);
            case FromProcess.Printed printed -> printed(from, printed);
            case FromProcess.Started started ->
                onLease(started.lease(), lease -> {
                    Attempt attempt = lease.attempts.get(started.task());
                    if (attempt != null && attempt.isCurrent()) {
                        job.tasks.started(attempt);
                    }
                });
            case FromProcess.Bounced bounced -> onLease(bounced.lease(), lease -> bounced(lease, bounced.task()));
            case FromProcess.Blocked blocked ->
                onLease(blocked.lease(), lease -> {
                    lease.blocked = blocked.blocked();
                    job.chronicle.changed();
                });
            case FromProcess.Constructed constructed ->
                onLease(
                        constructed.lease(),
                        lease -> job.actors.constructed(requireNonNull(lease.actor), lease, constructed.types()));
            case FromProcess.Saved saved -> job.moves.savedAfterCalls(job.leases.find(saved.lease()), saved);
            case FromProcess.Stopped stopped ->
                onLease(stopped.lease(), lease -> job.actors.stopped(requireNonNull(lease.actor), lease));
        }
        job.settle();
    }

    private void onLease(LeaseId id, Consumer<Lease> action) {
        Lease lease = job.leases.find(id);
        if (lease != null) {
            action.accept(lease);
        }
    }

    private void finished(FromProcess.Finished finished) {
        Lease lease = job.leases.find(finished.lease());
        Attempt attempt = lease == null ? null : job.leases.settle(lease, finished.task());
        if (attempt != null) {
            if (attempt.lease.actor != null) {
                job.directory.used(attempt.lease.actor);
            } else if (attempt.lease.pool != null && attempt.isCurrent()) {
                attempt.lease.pool.observe(finished.micros(), job.nowMs);
            }
            job.chronicle.ran(attempt, finished.micros(), finished.outcomes().getFirst() instanceof Failure);
            job.tasks.finished(attempt, finished.outcomes());
        } else if (lease != null && lease.actor != null && lease.actor.id.equals(finished.task())) {
            Outcome outcome = finished.outcomes().getFirst();
            if (lease.actor.moving || !(outcome instanceof Failure failure)) {
                job.moves.saved(lease.actor, lease, outcome);
            } else {
                job.actors.constructorFailed(lease.actor, failure);
            }
        } else {
            finished.outcomes().forEach(job.blobs::discard);
        }
    }

    private void bounced(Lease lease, RefId task) {
        Attempt attempt = job.leases.settle(lease, task);
        if (attempt != null && lease.actor != null) {
            job.calls.bounced(lease.actor, attempt);
        } else if (attempt != null) {
            job.tasks.bounced(attempt);
        }
    }

    private void ask(Holder from, FromProcess.Ask ask) {
        Consumer<Reply> answer = reply -> job.peers.tell(from, new ToProcess.Answer(ask.request(), reply));
        switch (ask.question()) {
            case Question.Echo _ -> answer.accept(new Reply.Done());
            case Question.Room room -> job.backPressure.ask(from, room, answer);
            case Question.Claim claim -> job.directory.claim(from, claim.spawn(), answer);
            case Question.FindActor find -> job.directory.find(find.name(), answer);
            case Question.KillActor kill -> job.directory.kill(kill.actor(), kill.name(), answer);
            case Question.Inquire inquire ->
                job.inquiries.askLedger(inquire.query(), finding -> answer.accept(new Reply.Informed(finding)));
            case Question.Explain explain ->
                explain(explain.id(), finding -> answer.accept(new Reply.Informed(finding)));
            case Question.OpenGroup open -> {
                if (open.tied()) {
                    job.groups.tie(open.spec().address(), from);
                }
                job.groups.open(open.spec(), answer);
            }
            case Question.Keep keep -> job.caching.keep(from, keep, answer);
            case Question.LookUp lookUp -> job.caching.lookUp(from, lookUp, answer);
            case Question.Withhold withhold -> job.caching.withhold(from, withhold, answer);
            case Question.Report report -> job.trials.report(from, report.report(), answer);
            case Question.FindGroup find -> job.groups.find(find.name(), answer);
            case Question.CloseGroup close -> job.groups.close(close.group(), answer);
        }
    }

    private void explain(RefId id, Consumer<Finding.Explained> answer) {
        Entry entry = job.entries.find(id);
        if (entry == null) {
            answer.accept(new Finding.Explained("ref " + id, job.caching.explain(id, new Reason.Settled(null))));
        } else {
            new Explanations(job).explain(entry, answer);
        }
    }

    private void printed(Holder from, FromProcess.Printed printed) {
        Work work = null;
        if (printed.work() != null) {
            work = job.tasks.unfinished(printed.work());
            work = work == null ? job.actors.find(printed.work()) : work;
        }
        String origin = work == null || from.node == null
                ? job.peers.describe(from)
                : work.label() + " on " + job.peers.nameOf(from.node);
        String text = printed.text()
                .lines()
                .map(line -> "[" + origin + "] " + line + "\n")
                .collect(Collectors.joining());
        job.chronicle.printed(text);
        job.peers.tell(job.peers.driver, new ToProcess.Output(printed.error(), text));
    }
}
