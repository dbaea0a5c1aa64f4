/**
 * The Node core, which has the last word on the node's resources, leases and workers.
 *
 * <p>To its job a rank is an actor, so it is leased, placed, drained and lost like any other. But the node starts no
 * JVM for it: {@code ProcessCore} answers its calls to start, read, write and signal. The launcher keeps one read and
 * one write under way, which is all the back-pressure there is. A command without ranks is owned by its task's thread
 * instead.
 */
@NullMarked
package dev.troupe.internal.node.core;

import org.jspecify.annotations.NullMarked;
