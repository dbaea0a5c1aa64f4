/** Starts programs, reads what they write, and sees to it that nothing of them outlives their owner. */
@NullMarked
package dev.troupe.internal.process;

import org.jspecify.annotations.NullMarked;
