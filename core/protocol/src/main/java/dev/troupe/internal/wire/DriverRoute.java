package dev.troupe.internal.wire;

/**
 * The node through which a job's driver is reached.
 *
 * @param attachment counts the driver's attachments, so that a late frame cannot bring an old route back
 */
public record DriverRoute(NodeId node, int attachment) {}
