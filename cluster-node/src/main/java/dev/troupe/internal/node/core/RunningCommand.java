package dev.troupe.internal.node.core;

import dev.troupe.internal.wire.WorkerId;

/** A command, or a trial's program, with the memory that it and its descendants hold. */
public record RunningCommand(WorkerId worker, long pid, long bytes) {}
