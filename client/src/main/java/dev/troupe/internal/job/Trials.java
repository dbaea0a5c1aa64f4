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
final class Trials {
    private static final long REPEAT_MS = 300;

    /** A trial is not journaled, and one that was restarted knows nothing until it is told again. */
    private static final long REMIND_MS = 2000;

    private final Job job;
    private final Map<TrialId, Steering> steered = new LinkedHashMap<>();
    private final Map<Long, Consumer<Reply>> reporting = new HashMap<>();
    private long lastTicket;

    private static final class Steering {
        final TrialWish wish;
        long repeatAtMs;

        Steering(TrialWish wish) {
            this.wish = wish;
        }
    }

    Trials(Job job) {
        this.job = job;
    }

    void steer(TrialWish wish) {
        Steering steering = new Steering(wish);
        steered.put(wish.trial(), steering);
        post(steering);
        if (wish.phase() == TrialWish.Phase.RESTING) {
            job.groups.closedByItsTrial(wish.group().address());
        }
    }

    private void post(Steering steering) {
        steering.repeatAtMs = job.nowMs + REPEAT_MS;
        job.endpoint.post(steering.wish.trial().record(), null, new ToRecord.Steer(steering.wish));
    }

    void ordered(TrialNews.Order order) {
        Steering steering = steered.get(order.trial());
        if (steering == null || steering.wish.version() != order.version()) {
            return;
        }
        steering.repeatAtMs = job.nowMs + REMIND_MS;
        if (order.step() == TrialNews.Step.RELEASED && steering.wish.phase() == TrialWish.Phase.RESTING) {
            steered.remove(order.trial());
        }
        if (order.step() != TrialNews.Step.WAIT) {
            tell(order);
        }
    }

    void report(Holder from, TrialNews.Report report, Consumer<Reply> answer) {
        NodeId node = requireNonNull(from.node);
        reporting.put(++lastTicket, answer);
        tell(new TrialNews.Reported(lastTicket, report, job.peers.nameOf(node), job.moves.isDraining(node)));
    }

    void decided(FromProcess.Verdict verdict) {
        requireNonNull(reporting.remove(verdict.ticket())).accept(verdict.reply());
    }

    void leaseLost(Lease lease, boolean crashed) {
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
        job.peers.tell(job.peers.driver, new ToProcess.OfTrial(news));
    }

    /** There is a new ledger, so the trials may have lost their head. */
    void declare() {
        steered.values().forEach(this::post);
    }

    void tick() {
        steered.values().stream().filter(each -> job.nowMs >= each.repeatAtMs).forEach(this::post);
    }

    boolean busy() {
        return !steered.isEmpty();
    }
}
