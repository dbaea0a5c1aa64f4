/** Decides what runs in a worker, and what its jobs hear of it. It has no threads, locks or clocks of its own. */
@NullMarked
package dev.troupe.internal.worker.core;

import org.jspecify.annotations.NullMarked;
