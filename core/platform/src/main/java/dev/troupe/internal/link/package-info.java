/**
 * The one connection that a driver or a worker has to its node.
 *
 * <p>Drivers and workers are not cluster members. A link is in-process, a Unix socket or a gRPC stream, and nodes relay
 * a driver's frames without keeping anything. Frames between nodes go by Artery, until a node or a driver sends one
 * node 32 in a second and opens a shortcut to its object port. That closes after ten idle seconds or three silent ones.
 */
@NullMarked
package dev.troupe.internal.link;

import org.jspecify.annotations.NullMarked;
