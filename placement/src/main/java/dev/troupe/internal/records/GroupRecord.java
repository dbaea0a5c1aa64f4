package dev.troupe.internal.records;

import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Owns one placement group, or one group name: what was asked for. Its state is journaled, so it outlasts a head
 * change, and it declares the group to every ledger until the group ends.
 */
public final class GroupRecord implements RecordRole<GroupRecord.State> {
    /**
     * What is journaled. Where the bundles are is not, as their nodes report that.
     *
     * @param ended why the group has ended; null while it is open
     * @param unheard groups that were closed here, and that no ledger has yet confirmed to have ended
     * @param claims the last request to open a group of each of the jobs that made one most recently
     */
    public record State(GroupSpec spec, @Nullable Failure ended, List<GroupAddress> unheard, List<NameClaim> claims) {}

    private final Reminders reminders;
    private @Nullable State state;

    public GroupRecord(RecordId self, @Nullable State state) {
        reminders = new Reminders(self);
        this.state = state;
    }

    @Override
    public List<Frame> receive(Frame frame) {
        List<Frame> out = new ArrayList<>();
        for (Message message : frame.messages()) {
            switch (message) {
                case ToRecord.Request request
                when frame.from() instanceof JobId job -> {
                    State before = state;
                    state = request.change() instanceof ToRecord.Open open
                            ? opened(new NameClaim(job, request.number()), open.spec())
                            : changed(request.change());
                    out.addAll(Objects.equals(before, state) ? List.of() : remind(true));
                    out.add(reminders.replyTo(
                            frame, new ToJob.Listed(request.number(), null, shownTo(request.change()))));
                }
                case ToRecord.GroupEnded ended
                when state != null -> {
                    boolean current =
                            state.ended == null && state.spec.address().id().equals(ended.group());
                    state = new State(
                            state.spec,
                            current ? ended.why() : state.ended,
                            state.unheard.stream()
                                    .filter(each -> !each.id().equals(ended.group()))
                                    .toList(),
                            state.claims);
                }
                case ToRecord.Audit audit -> out.add(reminders.toLedger(vouchFor(audit.group())));
                default -> {}
            }
        }
        return out;
    }

    /** One who asks to open a group is shown even a group that has ended, as only that tells it whether it was refused. */
    private @Nullable GroupSpec shownTo(ToRecord.Change change) {
        return state != null && (state.ended == null || change instanceof ToRecord.Open) ? state.spec : null;
    }

    private State opened(NameClaim request, GroupSpec spec) {
        if (state == null) {
            return new State(spec, null, List.of(), List.of(request));
        }
        if (request.isDecidedIn(state.claims)) {
            return state;
        }
        return new State(state.ended == null ? state.spec : spec, null, state.unheard, request.addedTo(state.claims));
    }

    private @Nullable State changed(ToRecord.Change change) {
        if (change instanceof ToRecord.Close close
                && state != null
                && state.ended == null
                && state.spec.address().id().equals(close.group())) {
            GroupAddress address = state.spec.address();
            return new State(
                    state.spec,
                    Failure.groupClosed(address),
                    Stream.concat(state.unheard.stream(), Stream.of(address)).toList(),
                    state.claims);
        }
        return state;
    }

    private ToLedger vouchFor(GroupAddress group) {
        if (state == null) {
            // The request that opens it may still be on its way.
            return new ToLedger.DropGroup(group, null);
        }
        if (!state.spec.address().equals(group)) {
            return new ToLedger.DropGroup(group, Failure.groupClosed(group));
        }
        return state.ended == null ? new ToLedger.WantGroup(state.spec) : new ToLedger.DropGroup(group, state.ended);
    }

    @Override
    public List<Frame> tick() {
        return remind(reminders.due());
    }

    private List<Frame> remind(boolean ofOpenGroup) {
        if (state == null) {
            return List.of();
        }
        Stream<GroupAddress> open =
                ofOpenGroup && state.ended == null ? Stream.of(state.spec.address()) : Stream.empty();
        return Stream.concat(state.unheard.stream(), open)
                .map(this::vouchFor)
                .map(reminders::toLedger)
                .toList();
    }

    @Override
    public @Nullable State state() {
        return state;
    }

    @Override
    public boolean live() {
        return state != null && (state.ended == null || !state.unheard.isEmpty());
    }
}
