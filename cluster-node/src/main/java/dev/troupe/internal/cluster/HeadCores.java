package dev.troupe.internal.cluster;

import dev.troupe.internal.channel.LedgerRole;
import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.RecordId;
import java.util.Map;

public record HeadCores(LedgerRole.Factory ledger, Map<RecordId.Kind, Role<?>> records) {
    /** How to make a record's core, and the class of the state that it keeps in the journal. */
    public record Role<S>(RecordRole.Factory<S> factory, Class<S> stateClass) {}
}
