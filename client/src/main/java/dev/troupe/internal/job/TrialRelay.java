package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Reply;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialNews;
import dev.troupe.internal.wire.TrialWish;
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
    private final Map<Long, Consumer<Reply>> reporting = new HashMap<>();
    private long lastTicket;

    private record Steering(TrialWish wish, long repeatAtMs) {}

    TrialRelay(EventLoop loop, JobPeers peers, JobGroups groups) {
        this.loop = loop;
        this.peers = peers;
        this.groups = groups;
    }

    void steer(TrialWish wish) {
        post(wish);
        if (wish.phase() == TrialWish.Phase.RESTING) {
            groups.closedByItsTrial(wish.group().address());
        }
    }

    private void post(TrialWish wish) {
        steered.put(wish.trial(), new Steering(wish, loop.nowMs + REPEAT_MS));
        peers.post(wish.trial().record(), new ToRecord.Steer(wish));
    }

    void ordered(TrialNews.Order order) {
        Steering steering = steered.get(order.trial());
        if (steering == null || steering.wish.version() != order.version()) {
            return;
        }
        steered.put(order.trial(), new Steering(steering.wish, loop.nowMs + REMIND_MS));
        if (order.step() == TrialNews.Step.RELEASED && steering.wish.phase() == TrialWish.Phase.RESTING) {
            steered.remove(order.trial());
        }
        if (order.step() != TrialNews.Step.WAIT) {
            tell(order);
        }
    }

    void report(JobProcess from, TrialNews.Report report, Consumer<Reply> answer) {
        NodeId node = requireNonNull(from.node);
        reporting.put(++lastTicket, answer);
        tell(new TrialNews.Reported(lastTicket, report, peers.nameOf(node), peers.draining.contains(node)));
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
            TrialWish.Phase ifCrashed = shape.profile().isolated() ? TrialWish.Phase.FAILED : TrialWish.Phase.SUSPECTED;
            tell(new TrialNews.Disturbed(trial, crashed ? ifCrashed : TrialWish.Phase.LOST));
        }
    }

    private void tell(TrialNews news) {
        peers.tell(peers.driver, new ToProcess.OfTrial(news));
    }

    /** There is a new ledger, so the trials may have lost their head. */
    void resend() {
        steered.values().forEach(each -> post(each.wish));
    }

    void tick() {
        steered.values().stream().filter(each -> loop.nowMs >= each.repeatAtMs).forEach(each -> post(each.wish));
    }

    boolean busy() {
        return !steered.isEmpty();
    }
}
