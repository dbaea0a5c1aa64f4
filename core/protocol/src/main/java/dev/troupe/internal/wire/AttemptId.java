package dev.troupe.internal.wire;

/** One attempt at a task, or one incarnation of an actor. Both count from zero. */
public record AttemptId(RefId work, int number) {}
