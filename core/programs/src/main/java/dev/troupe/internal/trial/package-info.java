/** A tuning trial's function as a task in a worker, and the two forms of its checkpoints. */
@NullMarked
package dev.troupe.internal.trial;

import org.jspecify.annotations.NullMarked;
