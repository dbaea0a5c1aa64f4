/** Decides where a node's blobs live and who may touch them. Deterministic: events and time in, effects out. */
@NullMarked
package dev.troupe.internal.store.core;

import org.jspecify.annotations.NullMarked;
