package dev.troupe.internal.tune.trial;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.internal.wire.DesiredTrialState.AttemptCounts;
import dev.troupe.internal.wire.DesiredTrialState.Phase;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.internal.wire.TrialUpdate.Step;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Brings one trial to the state that its experiment wants. It journals nothing: each desired state is whole, and the job repeats it.
 * It keeps no list of nodes either. The ledger and the job hear of a lost node from cluster events, and tell it.
 */
public final class TrialCore implements RecordRole<Void> {
    /** Losses are free, up to this many without progress: a trial that kills every node it meets must end too. */
    public static final int MOST_LOSSES = 100;

    private static final int TICKS_BETWEEN_REMINDERS = 4;

    /** Two minutes, which is far longer than a driver may take to attach again. */
    private static final int TICKS_UNTIL_LAPSE = 240;

    private final RecordId self;
    private @Nullable DesiredTrialState desired;
    private @Nullable DriverRoute route;
    private boolean reserved;
    private @Nullable Failure ended;
    private int ticks;
    private int silentTicks;

    public TrialCore(RecordId self) {
        this.self = self;
    }

    @Override
    public List<Frame> receive(Frame frame) {
        List<Frame> out = new ArrayList<>();
        for (Message message : frame.messages()) {
            switch (message) {
                case ToRecord.Steer steer -> steered(steer.desired(), frame.route(), out);
                case ToRecord.GroupReady ready
                when isOurs(ready.group()) && !reserved -> {
                    reserved = true;
                    answer(out);
                }
                case ToRecord.GroupEnded end
                when isOurs(end.group()) && ended == null -> {
                    ended = end.why();
                    answer(out);
                }
                case ToRecord.Audit audit -> out.add(toLedger(vouchFor(audit.group())));
                default -> {}
            }
        }
        return out;
    }

    private void steered(DesiredTrialState next, @Nullable DriverRoute from, List<Frame> out) {
        if (desired != null && next.version() < desired.version()) {
            return;
        }
        route = from;
        silentTicks = 0;
        if (desired == null || next.version() > desired.version()) {
            boolean known = isOurs(next.group().address().id());
            ended = known ? ended : null;
            desired = next;
            // The group may have lost a bundle since the last attempt began.
            reserved = false;
            if (!known || next.phase() != Phase.RUNNING) {
                remind(out);
            }
        }
        answer(out);
    }

    private boolean isOurs(RefId group) {
        return desired != null && desired.group().address().id().equals(group);
    }

    private void answer(List<Frame> out) {
        DesiredTrialState current = requireNonNull(desired);
        AttemptCounts counts = judge(current.phase(), current.counts());
        Step step;
        if (current.phase() == Phase.RESTING) {
            step = ended == null ? Step.WAIT : Step.RELEASED;
        } else if (current.phase() == Phase.RUNNING) {
            step = Step.WAIT;
        } else if ((current.phase() == Phase.FAILED && counts.failures() > current.maxFailures())
                || counts.losses() > MOST_LOSSES) {
            step = Step.GIVE_UP;
        } else if (ended != null) {
            step = Step.RELEASED;
        } else {
            step = reserved ? Step.START : Step.WAIT;
        }
        TrialUpdate.Order order = new TrialUpdate.Order(current.trial(), current.version(), step, counts, ended);
        out.add(new Frame(self, current.trial().job(), route, 0, 0, List.of(new ToJob.Steered(order))));
    }

    /** Returns the counts with the next attempt in them. Only a failure that can be no neighbour's is charged. */
    private static AttemptCounts judge(Phase phase, AttemptCounts counts) {
        if (phase == Phase.RUNNING || phase == Phase.RESTING) {
            return counts;
        }
        return new AttemptCounts(
                counts.attempts() + 1,
                counts.failures() + (phase == Phase.FAILED ? 1 : 0),
                counts.losses() + (phase == Phase.LOST || phase == Phase.SUSPECTED ? 1 : 0),
                counts.isolated() || phase == Phase.SUSPECTED);
    }

    private void remind(List<Frame> out) {
        if (live()) {
            out.add(toLedger(vouchFor(requireNonNull(desired).group().address())));
        }
    }

    private ToLedger vouchFor(GroupAddress group) {
        if (desired == null
                || desired.group().address().id().number() < group.id().number()) {
            // The desired state that names it may still be on its way.
            return new ToLedger.DropGroup(group, null);
        }
        return isOurs(group.id()) && ended == null && !isUnwanted()
                ? new ToLedger.WantGroup(desired.group())
                : new ToLedger.DropGroup(group, Failure.groupClosed(group));
    }

    /** A desired state that is not repeated was a late copy, which reached us after we had forgotten the trial. */
    private boolean isUnwanted() {
        return requireNonNull(desired).phase() == Phase.RESTING || silentTicks >= TICKS_UNTIL_LAPSE;
    }

    private Frame toLedger(ToLedger message) {
        return new Frame(self, LedgerId.CURRENT, null, 0, 0, List.of(message));
    }

    @Override
    public List<Frame> tick() {
        List<Frame> out = new ArrayList<>();
        if (live()) {
            silentTicks++;
            if (++ticks % TICKS_BETWEEN_REMINDERS == 0 || isUnwanted()) {
                remind(out);
            }
        }
        return out;
    }

    @Override
    public @Nullable Void state() {
        return null;
    }

    @Override
    public boolean live() {
        return desired != null && ended == null;
    }
}
