/**
 * Everything that Troupe's processes say to each other, as immutable records. A change to any of them needs a new
 * {@link dev.troupe.internal.wire.Wire#VERSION}.
 *
 * <p>All messages are under one sealed interface, so a peer can make us build no other class. Their byte format is
 * derived from their declarations, but for the few in {@code BusyFormats}. Cores switch over the same objects that
 * travel, and a message within one JVM is never encoded.
 */
@NullMarked
package dev.troupe.internal.wire;

import org.jspecify.annotations.NullMarked;
