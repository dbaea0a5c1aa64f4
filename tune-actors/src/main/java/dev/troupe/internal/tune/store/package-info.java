/** An experiment's directory: its journal, its checkpoints, and the files that are derived from them. */
@NullMarked
package dev.troupe.internal.tune.store;

import org.jspecify.annotations.NullMarked;
