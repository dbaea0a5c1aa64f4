package dev.troupe.internal.node.core;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The node's part in its removal. It is cordoned, waits until it has no obligation, has every job move its primary
 * copies elsewhere, and only then leaves. It has the last word, so a drain outlasts a head change.
 */
final class NodeDrain {
    private final NodeSpec spec;
    private final Endpoint endpoint;
    private final NodeLeases leases;
    private final WorkerPool workers;
    private final NodeJobs nodeJobs;
    private final Consumer<NodeEffect> effects;

    private @Nullable Drain drain;
    private long deadlineMs;
    private boolean evicted;
    private final List<ToLedger.Killed> killed = new ArrayList<>();
    private int adoptions;
    private List<JobId> submitted = List.of();

    /** Null until the ledger has named them. */
    private @Nullable List<NodeId> recipients;

    /** The recipients that the round under way was given; null between rounds. */
    private @Nullable List<NodeId> offered;

    private final Set<JobId> asked = new LinkedHashSet<>();
    private final Set<JobId> unanswered = new LinkedHashSet<>();
    private long round;
    private boolean left;

    NodeDrain(
            NodeSpec spec,
            Endpoint endpoint,
            NodeLeases leases,
            WorkerPool workers,
            NodeJobs nodeJobs,
            Consumer<NodeEffect> effects) {
        this.spec = spec;
        this.endpoint = endpoint;
        this.leases = leases;
        this.workers = workers;
        this.nodeJobs = nodeJobs;
        this.effects = effects;
    }

    boolean isCordoned() {
        return drain != null;
    }

    @Nullable
    Drain drain() {
        return drain;
    }

    boolean takes(ToLedger.HeldLease lease) {
        // The ledger puts work into a bundle that is to move only for a parent that waits there.
        return drain == null
                || (drain.hasDeadline() && !evicted && lease.bundle() != null)
                || (drain.stillTakes(lease.shape().constraints()) && !leases.isEmpty());
    }

    /** Tells a new ledger what it cannot know. */
    void declare() {
        if (drain != null) {
            endpoint.tellLedger(new ToLedger.DrainIs(drain, null, false));
        }
        killed.forEach(endpoint::tellLedger);
        if (left) {
            endpoint.tellLedger(new ToLedger.Emptied());
        }
        if (adoptions > 0) {
            endpoint.tellLedger(new ToLedger.Transfers(adoptions));
        }
        if (!submitted.isEmpty()) {
            endpoint.tellLedger(new ToLedger.Submitted(submitted));
        }
    }

    void submitted(List<JobId> jobs) {
        submitted = jobs;
        endpoint.tellLedger(new ToLedger.Submitted(jobs));
    }

    void cordon(Drain order, boolean fromLedger, long nowMs) {
        if (drain == null && order.mode() == Drain.Mode.IF_IDLE && hasObligations()) {
            endpoint.tellLedger(new ToLedger.DrainIs(null, "work reached it first", fromLedger));
            return;
        }
        if (order.hasDeadline()) {
            deadlineMs = Math.min(
                    drain != null && drain.hasDeadline() ? deadlineMs : Long.MAX_VALUE, nowMs + order.graceMs());
        }
        drain = drain == null || order.mode().compareTo(drain.mode()) > 0 ? order : drain;
        endpoint.tellLedger(new ToLedger.DrainIs(drain, null, fromLedger));
        List.copyOf(leases.all()).forEach(lease -> leases.recall(lease.id));
        effects.accept(new NodeEffect.DismissDrivers());
        if (drain.hasDeadline()) {
            nodeJobs.all().forEach(nodeJob -> endpoint.send(nodeJob.id, new ToJob.Draining(true)));
            leases.moveBundles();
        }
    }

    void recipients(List<NodeId> nodes) {
        recipients = drain == null ? null : nodes;
    }

    /** Takes on another node's primary copy, unless this one is leaving too. */
    void adopt(JobId job, ToNode.Adopt order) {
        if (drain != null) {
            endpoint.send(job, new ToJob.Adopted(order.blob(), "it is being drained too"));
        } else {
            endpoint.tellLedger(new ToLedger.Transfers(++adoptions));
            effects.accept(new NodeEffect.Adopt(order));
        }
    }

    void adoptionEnded() {
        endpoint.tellLedger(new ToLedger.Transfers(--adoptions));
    }

    void handedOver(JobId job, ToNode.HandedOver answer) {
        if (drain == null || offered == null || answer.round() != round) {
            return;
        }
        if (answer.refusal() != null && !offered.equals(recipients)) {
            // The next round tries the new recipients.
            offered = null;
        } else if (answer.refusal() != null && drain.mode() != Drain.Mode.NOTICE) {
            giveUp(answer.refusal());
        } else {
            unanswered.remove(job);
        }
    }

    void cannotLeave(String why) {
        if (drain != null && drain.mode() != Drain.Mode.NOTICE && !left) {
            giveUp(why);
        }
    }

    private void giveUp(String why) {
        drain = null;
        evicted = false;
        killed.clear();
        recipients = null;
        offered = null;
        endpoint.tellLedger(new ToLedger.DrainIs(null, why, false));
        nodeJobs.all().forEach(nodeJob -> endpoint.send(nodeJob.id, new ToJob.Draining(false)));
    }

    private boolean hasObligations() {
        // After the deadline a driver is no reason to stay: one that cannot move by then never will.
        return !leases.isEmpty()
                || adoptions > 0
                || (!submitted.isEmpty() && !evicted)
                || nodeJobs.all().stream()
                        .anyMatch(nodeJob -> evicted ? isHosted(nodeJob) : nodeJob.isAttachedTo(spec.id()));
    }

    /** The job of a detached actor must tell its record of the move, or the actor is charged a restart. */
    private boolean isHosted(NodeJob nodeJob) {
        return nodeJob.isHostedOn(spec.id());
    }

    void tick(long nowMs) {
        if (drain != null && drain.hasDeadline() && !evicted && nowMs >= deadlineMs) {
            evicted = true;
            reportKilled();
            nodeJobs.all().stream()
                    .filter(this::isHosted)
                    .forEach(nodeJob -> endpoint.send(nodeJob.id, new ToJob.Overdue()));
            workers.all().stream()
                    .filter(worker -> !worker.leases.isEmpty())
                    .toList()
                    .forEach(worker -> {
                        worker.evicted = true;
                        workers.stop(worker, "the deadline of its node's drain had passed");
                    });
        }
    }

    private void reportKilled() {
        for (NodeLeases.Lease lease : leases.all()) {
            String kind =
                    !lease.shape.actor() ? "a task" : lease.shape.profile().process() ? "a rank" : "an actor";
            killed.add(new ToLedger.Killed(spec.id(), lease.id.toString(), kind + " of job " + lease.job));
        }
        // Such a job still has a state that its actor's next node has not read.
        nodeJobs.all().stream()
                .filter(nodeJob ->
                        isHosted(nodeJob) && leases.all().stream().noneMatch(lease -> lease.job.equals(nodeJob.id)))
                .forEach(nodeJob -> killed.add(new ToLedger.Killed(
                        spec.id(),
                        nodeJob.id.toString(),
                        "the unfinished move of the detached actor of job " + nodeJob.id)));
        submitted.forEach(job ->
                killed.add(new ToLedger.Killed(spec.id(), job.toString(), "the driver of submitted job " + job)));
        killed.forEach(endpoint::tellLedger);
    }

    void flush() {
        if (drain == null || left) {
            return;
        }
        if (hasObligations()) {
            // A driver that has come since the round began may write new objects here.
            offered = null;
            return;
        }
        if (!workers.all().isEmpty()) {
            // Jobs that called an actor here learn from its worker's end that their last calls never started.
            workers.all().forEach(worker -> workers.stop(worker, "its node is leaving"));
            return;
        }
        if (offered == null && recipients != null) {
            offered = recipients;
            round++;
            asked.clear();
            unanswered.clear();
        }
        for (NodeJob nodeJob : nodeJobs.all()) {
            if (offered == null) {
                return;
            }
            if (asked.add(nodeJob.id)) {
                unanswered.add(nodeJob.id);
                endpoint.send(nodeJob.id, new ToJob.HandOver(round, offered));
            }
        }
        unanswered.removeIf(endpoint::isGone);
        if (unanswered.isEmpty()) {
            left = true;
            endpoint.tellLedger(new ToLedger.Emptied());
            effects.accept(new NodeEffect.Leave());
        }
    }

    boolean busy() {
        return drain != null && drain.hasDeadline() && !evicted && !left;
    }
}
