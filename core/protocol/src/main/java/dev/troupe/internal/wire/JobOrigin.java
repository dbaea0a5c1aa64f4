package dev.troupe.internal.wire;

/** Who started a job, and how. The owner is a name that its client has given, and nothing vouches for it. */
public record JobOrigin(String owner, String command) {}
