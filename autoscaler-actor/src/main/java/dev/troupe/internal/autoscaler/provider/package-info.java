/**
 * Finds node providers, and holds the local one.
 *
 * <p>A local node is recorded by pid and start time before it runs, so none is lost and a reused pid is never
 * signalled.
 */
@NullMarked
package dev.troupe.internal.autoscaler.provider;

import org.jspecify.annotations.NullMarked;
