/** Runs any program as a trial: its arguments, its working folder, and the lines by which it reports. */
@NullMarked
package dev.troupe.internal.program;

import org.jspecify.annotations.NullMarked;
