/** The points of a space, and the searchers that choose among them. */
@NullMarked
package dev.troupe.internal.tune.search;

import org.jspecify.annotations.NullMarked;
