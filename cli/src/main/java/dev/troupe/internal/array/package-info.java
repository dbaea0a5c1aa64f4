/** Job arrays: one program over many items, with a folder of results that a second run goes on from. */
@NullMarked
package dev.troupe.internal.array;

import org.jspecify.annotations.NullMarked;
