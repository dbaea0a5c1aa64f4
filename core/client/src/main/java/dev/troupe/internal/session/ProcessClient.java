package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.PlacementGroup;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RankPlacement;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.Wire;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session's way to Process actors, whose calls and answers are wire records and not users' values. */
public final class ProcessClient {
    /** Only tells the job how many calls to send without waiting for an answer. */
    private static final int CALLS_AT_ONCE = 64;

    private final Session session;

    public ProcessClient(Cluster cluster) {
        session = Session.of(cluster);
    }

    public List<NodeStatus> nodes() {
        return ((QueryResult.Status) session.inquire(new Query.Status())).nodes();
    }

    /**
     * Reserves a group that is closed, at the latest, when this process ends.
     *
     * @param patient whether it waits for a node to join if it fits none
     */
    public PlacementGroup reserve(RankPlacement placement, int priority, boolean patient) {
        GroupAddress address = new GroupAddress(session.mintId(1), null);
        GroupSpec spec = new GroupSpec(
                address, placement.bundles(), placement.strategy(), priority, session.job, placement.places(), patient);
        var _ = session.starting(() -> session.pose(new JobRequest.OpenGroup(spec, true)));
        return new GroupInstance(session, address, placement.bundles().size());
    }

    /** Keeps this process's other threads from sending anything in between. */
    public void together(Runnable steps) {
        session.locked(steps);
    }

    public List<QueryResult.GroupRow> groups() {
        return ((QueryResult.Groups) session.inquire(new Query.Groups())).groups();
    }

    /** Returns the sizes of a bundle, or of all its group's; none if the ledger does not know the group. */
    public List<Amounts> sizesOf(BundleId bundle) {
        return groups().stream()
                .map(QueryResult.GroupRow::spec)
                .filter(spec -> spec.address().equals(bundle.group()))
                .flatMap(spec -> bundle.index() == BundleId.ANY
                        ? spec.bundles().stream()
                        : Stream.of(spec.bundles().get(bundle.index())))
                .toList();
    }

    /** Spawns a Process actor. The label stands where an actor's place in the user's code would. */
    public Remote spawn(RankPlacement.RankSlot slot, @Nullable PlacementGroup group, int priority, String label) {
        Constraints constraints = slot.bundle() == RankPlacement.NO_BUNDLE
                ? slot.constraints()
                : Constraints.NONE.in(new BundleId(((GroupInstance) requireNonNull(group)).address, slot.bundle()));
        ActorOptions options = new ActorOptions(
                new Shape(slot.resources(), true, JvmProfile.PROCESS, constraints),
                0,
                0,
                CALLS_AT_ONCE,
                null,
                false,
                priority);
        RefId id = session.mintId(1);
        session.checkOpen();
        return session.compute(() -> {
            session.send(new FromProcess.Spawn(
                    id, new Invocation(Payload.NOTHING, List.of(), Invocation.Form.VALUE, label), options));
            return new Remote(session.refs.mint(id, false), label);
        });
    }

    public final class Remote {
        private final RefInstance<?> anchor;
        private final String label;

        private Remote(RefInstance<?> anchor, String label) {
            this.anchor = anchor;
            this.label = label;
        }

        /** Makes a call. One of the two listeners hears of its end, on any thread, and must not block. */
        public void call(ProcessCall call, Consumer<ProcessReply> answered, Consumer<Failure> failed) {
            Invocation invocation = new Invocation(Wire.inline(call), List.of(), Invocation.Form.VALUE, label);
            session.locked(() -> {
                RefId id = session.mintId(1);
                RefState cell = session.refs.mint(id, true).cell();
                session.send(new FromProcess.Call(id, new ActorAddress(anchor.cell().id, null), invocation, null));
                session.refs.listen(cell, () -> {
                    if (cell.outcome() instanceof Payload.Inline answer) {
                        answered.accept((ProcessReply) Wire.messageIn(answer));
                    } else {
                        failed.accept((Failure) requireNonNull(cell.outcome()));
                    }
                });
            });
        }

        public void kill() {
            session.locked(() -> session.send(new FromProcess.Kill(anchor.cell().id)));
            anchor.release();
        }
    }
}
