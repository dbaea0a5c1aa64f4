/** Starts and stops nodes as background processes of this machine, for {@code troupe up} and the local provider. */
@NullMarked
package dev.troupe.internal.spawn;

import org.jspecify.annotations.NullMarked;
