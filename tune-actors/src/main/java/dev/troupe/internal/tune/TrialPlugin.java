package dev.troupe.internal.tune;

import dev.troupe.internal.cluster.RecordPlugin;
import dev.troupe.internal.cluster.Roles;
import dev.troupe.internal.tune.trial.TrialCore;
import dev.troupe.internal.wire.RecordId;

/** Has every head that finds this module run trials. */
public final class TrialPlugin implements RecordPlugin {
    @Override
    public RecordId.Kind kind() {
        return RecordId.Kind.TRIAL;
    }

    @Override
    public Roles.Role<?> role() {
        return new Roles.Role<>((self, _) -> new TrialCore(self), Void.class);
    }
}
