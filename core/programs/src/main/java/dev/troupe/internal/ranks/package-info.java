/** Hostfiles, and which node each rank of a launch runs on, by the rules of PRRTE. */
@NullMarked
package dev.troupe.internal.ranks;

import org.jspecify.annotations.NullMarked;
