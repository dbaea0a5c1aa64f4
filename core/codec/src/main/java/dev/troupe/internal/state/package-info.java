/** Stores a state as JSON, by the names of its fields, so that later code can read it. {@code docs/reference/formats.md} has the format. */
@NullMarked
package dev.troupe.internal.state;

import org.jspecify.annotations.NullMarked;
