package dev.troupe.internal.tune;

import dev.troupe.internal.cluster.HeadCores;
import dev.troupe.internal.cluster.RecordPlugin;
import dev.troupe.internal.tune.trial.TrialCore;
import dev.troupe.internal.wire.RecordId;

/** Has every head that finds this module run trials. */
public final class TrialPlugin implements RecordPlugin {
    @Override
    public RecordId.Kind kind() {
        return RecordId.Kind.TRIAL;
    }

    @Override
    public HeadCores.Role<?> role() {
        return new HeadCores.Role<>((self, _) -> new TrialCore(self), Void.class);
    }
}
