/** Starts and stops processes of this machine, for {@code troupe up} and providers: nodes in the background, and tools. */
@NullMarked
package dev.troupe.internal.spawn;

import org.jspecify.annotations.NullMarked;
