/** Troupe's Java API. Start at {@link dev.troupe.Cluster}. */
@NullMarked
package dev.troupe;

import org.jspecify.annotations.NullMarked;
