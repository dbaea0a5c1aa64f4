package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialUpdate;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Carries word between the driver's experiments, their trials on the heads, and the trials' functions in workers. */
final class TrialRelay {
    private static final long REPEAT_MS = 300;

    /** A trial is not journaled, and one that was restarted knows nothing until it is told again. */
    private static final long REMIND_MS = 2000;

    private final EventLoop loop;
    private final JobPeers peers;
    private final JobGroups groups;
    private final Map<TrialId, Steering> steered = new LinkedHashMap<>();
    private final Map<Long, Consumer<JobReply>> reporting = new HashMap<>();
    private long lastTicket;

    private record Steering(DesiredTrialState desired, long repeatAtMs) {}

    TrialRelay(EventLoop loop, JobPeers peers, JobGroups groups) {
        this.loop = loop;
        this.peers = peers;
        this.groups = groups;
    }

    void steer(DesiredTrialState desired) {
        post(desired);
        if (desired.phase() == DesiredTrialState.Phase.RESTING) {
            groups.closedByItsTrial(desired.group().address());
        }
    }

    private void post(DesiredTrialState desired) {
        steered.put(desired.trial(), new Steering(desired, loop.nowMs + REPEAT_MS));
        peers.post(desired.trial().record(), new ToRecord.Steer(desired));
    }

    void ordered(TrialUpdate.Order order) {
        Steering steering = steered.get(order.trial());
        if (steering == null || steering.desired.version() != order.version()) {
            return;
        }
        steered.put(order.trial(), new Steering(steering.desired, loop.nowMs + REMIND_MS));
        if (order.step() == TrialUpdate.Step.RELEASED && steering.desired.phase() == DesiredTrialState.Phase.RESTING) {
            steered.remove(order.trial());
        }
        if (order.step() != TrialUpdate.Step.WAIT) {
            tell(order);
        }
    }

    void report(JobProcess from, TrialUpdate.Report report, Consumer<JobReply> answer) {
        NodeId node = requireNonNull(from.node);
        reporting.put(++lastTicket, answer);
        tell(new TrialUpdate.Reported(lastTicket, report, peers.nameOf(node), peers.draining.contains(node)));
    }

    void decided(FromProcess.Verdict verdict) {
        requireNonNull(reporting.remove(verdict.ticket())).accept(verdict.reply());
    }

    void leaseLost(JobLease lease, boolean crashed) {
        Shape shape = lease.pool == null ? null : lease.pool.shape;
        if (shape == null || (lease.actor == null && lease.attempts.isEmpty())) {
            return;
        }
        GroupAddress group = shape.group();
        TrialId trial = group == null ? null : group.trial();
        if (trial != null) {
            DesiredTrialState.Phase ifCrashed =
                    shape.profile().isolated() ? DesiredTrialState.Phase.FAILED : DesiredTrialState.Phase.SUSPECTED;
            tell(new TrialUpdate.Disturbed(trial, crashed ? ifCrashed : DesiredTrialState.Phase.LOST));
        }
    }

    private void tell(TrialUpdate news) {
        peers.tell(peers.driver, new ToProcess.OfTrial(news));
    }

    /** There is a new ledger, so the trials may have lost their head. */
    void resend() {
        steered.values().forEach(each -> post(each.desired));
    }

    void tick() {
        steered.values().stream().filter(each -> loop.nowMs >= each.repeatAtMs).forEach(each -> post(each.desired));
    }

    boolean busy() {
        return !steered.isEmpty();
    }
}
