package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A bundle on a node, from the moment that it is offered until the node says that it has ended. */
final class Reservation extends Occupant {
    enum State {
        OFFERED,
        /** The node holds it, and other bundles of the group may yet be refused. */
        HELD,
        COMMITTED,
        /** It ends once the leases inside it have. */
        RELEASED
    }

    final BundleId id;
    final Group group;
    final ResourceScope inside;
    State state = State.OFFERED;

    /** It takes no more work, as its group gives way to another. */
    boolean vacating;

    /** The job whose share it counts towards. */
    @Nullable
    LedgerJob payer;

    Reservation(BundleId id, Group group, LedgerNode node, Amounts amounts, List<Integer> gpus) {
        super(node.scope, amounts, gpus);
        this.id = id;
        this.group = group;
        inside = new ResourceScope(node, id, new FreeResources(amounts, gpus));
    }

    @Override
    String holder() {
        return "group " + id.group();
    }

    @Override
    boolean isTask() {
        return false;
    }

    @Override
    boolean isLent() {
        return false;
    }
}
