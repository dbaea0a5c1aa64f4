/** Pilot jobs. {@code PilotProvider} is the same for every batch system, which adds only its commands and their output. */
@NullMarked
package dev.troupe.internal.autoscaler.batch;

import org.jspecify.annotations.NullMarked;
