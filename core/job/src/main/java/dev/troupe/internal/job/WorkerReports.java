package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToProcess;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Acts on what a worker says of the work on its leases. A lease that the job no longer has is null, and is ignored. */
record WorkerReports(
        EventLoop loop,
        JobPeers peers,
        RefGraph refs,
        JobLeases leases,
        LeaseScheduler scheduler,
        HistoryReporter history,
        TaskLifecycle tasks,
        TaskRetries retries,
        ActorCalls calls,
        OwnActors actors,
        ForeignActors foreignActors,
        ActorMigration migration) {
    /** A longer task gains little by staying in its parent's worker. */
    private static final long BRIEF_MICROS = 2000;

    void finished(FromProcess.Finished report) {
        JobLease lease = leases.find(report.lease());
        Attempt attempt = lease == null ? null : removeAttempt(lease, report.task());
        Outcome first = report.outcomes().getFirst();
        if (attempt != null) {
            if (attempt.lease.actor instanceof ForeignActor actor) {
                foreignActors.used(actor);
            } else if (attempt.lease.actor == null && attempt.isCurrent()) {
                requireNonNull(attempt.lease.pool).observe(report.micros(), loop.nowMs);
                if (report.micros() < BRIEF_MICROS) {
                    scheduler.offerAsSpare(attempt.lease, attempt.task);
                }
            }
            history.ran(attempt, report.micros(), first instanceof Failure);
        }
        if (attempt != null && attempt.isCurrent()) {
            tasks.detach(attempt.task);
            if (first instanceof Failure failure) {
                retries.failed(attempt.task, attempt.lease, failure);
            } else {
                tasks.finish(attempt.task, report.outcomes());
            }
        } else if (lease != null && lease.actor instanceof OwnActor actor && actor.id.equals(report.task())) {
            if (first instanceof Failure failure && actor.previous != null) {
                migration.fallBack(actor, lease, "its constructor failed: " + failure.message());
            } else if (first instanceof Failure failure && !(actor.state instanceof ActorState.Moving)) {
                Failure death = actor.died("its constructor failed: " + failure.message(), failure.cause());
                // The state may still be on the heads' disks, or with its last job. The ledger names no source once it
                // is not.
                boolean again =
                        (failure.kind() == Failure.Kind.OBJECT_LOST || failure.kind() == Failure.Kind.STORE_FULL)
                                && actor.inherited != null
                                && !actor.inherited.nodes().isEmpty();
                actors.end(actor, death, again ? OwnActors.Ending.MOVED : OwnActors.Ending.FINAL);
            } else {
                migration.saved(actor, lease, first);
            }
        } else {
            report.outcomes().forEach(refs::discard);
        }
    }

    void spoiled(FromProcess.Finished report) {
        leases.currentAttempt(report.lease(), report.task()).ifPresent(attempt -> retries.spoiled(attempt.task));
        finished(report);
    }

    void bounced(FromProcess.Bounced report) {
        JobLease lease = leases.find(report.lease());
        Attempt attempt = lease == null ? null : removeAttempt(lease, report.task());
        if (attempt != null && attempt.lease.actor != null) {
            calls.bounced(attempt.lease.actor, attempt);
        } else if (attempt != null && attempt.isCurrent()) {
            tasks.bounced(attempt.task);
        }
    }

    private @Nullable Attempt removeAttempt(JobLease lease, RefId task) {
        Attempt attempt = leases.removeAttempt(lease, task);
        if (attempt != null && lease.actor != null) {
            calls.markDirty(lease.actor);
        } else if (attempt != null) {
            scheduler.refill(lease);
        }
        return attempt;
    }

    void deferred(FromProcess.Deferred report) {
        JobLease lease = leases.find(report.lease());
        Attempt attempt = lease == null ? null : lease.attempts.get(report.task());
        if (attempt != null) {
            attempt.deferred = true;
            attempt.lease.deferred++;
            calls.markDirty(requireNonNull(attempt.lease.actor));
        }
    }

    void blocked(FromProcess.Blocked report) {
        JobLease lease = leases.find(report.lease());
        if (lease != null) {
            lease.blocked = report.blocked();
            history.changed();
        }
    }

    void constructed(FromProcess.Constructed report) {
        JobLease lease = leases.find(report.lease());
        if (lease != null && lease.actor instanceof OwnActor actor && !actor.isDead()) {
            actors.constructed(actor, lease, report.types());
            migration.consider(actor);
        }
    }

    /** Takes the state after a batch of calls, whose results the worker passes on once it hears of that. */
    void saved(FromProcess.Saved report) {
        JobLease lease = leases.find(report.lease());
        if (lease == null || !(lease.actor instanceof OwnActor actor) || actor.isDead()) {
            refs.discard(report.state());
            return;
        }
        if (report.state() instanceof Failure failure) {
            actor.stateIsOld = "it was not saved after its last calls: " + failure.message();
        } else {
            actors.keepState(actor, (Payload) report.state());
        }
        peers.tell(lease.worker, new ToProcess.Recorded(lease.id, report.batch()));
    }

    void stopped(FromProcess.Stopped report) {
        JobLease lease = leases.find(report.lease());
        if (lease != null && lease.actor instanceof OwnActor actor) {
            migration.stopped(actor, lease);
        } else if (lease != null && lease.spareOf != null) {
            lease.spareOf.hasSpare = false;
            leases.release(lease);
        }
    }

    void printed(JobProcess from, FromProcess.Printed printed) {
        WorkItem work = printed.work() == null ? null : refs.unfinishedProducer(printed.work());
        OwnActor actor = printed.work() == null ? null : actors.find(printed.work());
        work = work == null && actor != null ? actor.construction : work;
        String origin = work == null || from.node == null
                ? peers.describe(from)
                : work.label() + " on " + peers.nameOf(from.node);
        String text = prefixed("[" + origin + "] ", printed.text());
        history.printed(text);
        peers.tell(peers.driver, new ToProcess.Output(printed.error(), text));
    }

    /** A progress bar draws over its line after a carriage return, so the prefix comes again there. */
    private static String prefixed(String prefix, String printed) {
        StringBuilder text = new StringBuilder();
        for (int from = 0, end; from < printed.length(); from = end + 1) {
            end = printed.indexOf('\n', from);
            end = end < 0 ? printed.length() : end;
            text.append(printed.substring(from, end)
                    .lines()
                    .filter(part -> !part.isEmpty())
                    .collect(Collectors.joining("\r" + prefix, prefix, "\n")));
        }
        return text.toString();
    }

    /** Retries, restarts or fails the work on the leases of a lost worker. */
    void lost(List<JobLease> lost, String cause, ToJob.Loss loss, boolean crashed) {
        retries.workerLost(lost.stream().filter(lease -> lease.actor == null).toList(), cause, crashed);
        Set<OwnActor> spared = new HashSet<>(crashed ? CrashSuspects.spare(lost) : List.of());
        for (JobLease lease : lost) {
            if (lease.actor != null) {
                calls.workerLost(lease.actor, lease, cause, loss);
            }
            if (lease.actor instanceof OwnActor actor && !actor.isDead()) {
                // Any of the jobs in a shared JVM may be to blame. From now on this actor has its own, so the next
                // crash tells.
                actor.hadNeighbours = crashed && lease.worker.shared;
                actors.workerLost(actor, cause, loss, spared.contains(actor) || actor.hadNeighbours);
            } else if (lease.actor instanceof ForeignActor actor) {
                foreignActors.lostSightOf(actor);
            }
        }
    }
}
