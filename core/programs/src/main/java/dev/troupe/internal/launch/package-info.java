/** Launches ranks from a driver or a task: the shell around the Gang core. */
@NullMarked
package dev.troupe.internal.launch;

import org.jspecify.annotations.NullMarked;
