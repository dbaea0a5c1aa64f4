/** Stores a state as JSON, by the names of its fields, so that later code can read it. The manual's page on entities has the format. */
@NullMarked
package dev.troupe.internal.state;

import org.jspecify.annotations.NullMarked;
