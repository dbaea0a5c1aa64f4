/**
 * Everything that Troupe's processes say to each other, as immutable records. A change to any of them needs a new
 * {@link dev.troupe.internal.wire.Wire#VERSION}.
 */
@NullMarked
package dev.troupe.internal.wire;

import org.jspecify.annotations.NullMarked;
