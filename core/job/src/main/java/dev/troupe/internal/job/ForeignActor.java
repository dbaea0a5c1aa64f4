package dev.troupe.internal.job;

import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Shape;

/** An actor that this job only calls. Another job runs it, and its record says where. */
final class ForeignActor extends Callee {
    /** When to ask its record again where it is; or, while it has no calls, when to forget it. */
    long reviewAtMs;

    ForeignActor(ActorAddress address) {
        super(address.id(), address.name(), 1, new Shape(Amounts.NONE, true, JvmProfile.SHARED), 0);
    }

    @Override
    String label() {
        return "actor " + (name == null ? id : name);
    }

    @Override
    String describe() {
        return label();
    }
}
