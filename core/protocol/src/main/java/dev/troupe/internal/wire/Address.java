package dev.troupe.internal.wire;

/** One end of a conversation. Each names an incarnation, so an address is never used again. */
public sealed interface Address permits NodeId, JobId, LedgerId, RecordId {}
