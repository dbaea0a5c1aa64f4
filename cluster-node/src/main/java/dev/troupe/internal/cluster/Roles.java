package dev.troupe.internal.cluster;

import dev.troupe.internal.channel.LedgerRole;
import dev.troupe.internal.channel.RecordRole;

/** The cores that heads run, and the classes of the state that records keep in the journal. */
public record Roles<J, A, G>(
        LedgerRole.Factory ledger,
        RecordRole.Factory<J> job,
        Class<J> jobState,
        RecordRole.Factory<A> actor,
        Class<A> actorState,
        RecordRole.Factory<G> group,
        Class<G> groupState) {}
