/** Hyper-parameter search. Start at {@link dev.troupe.tune.Experiment}. */
@NullMarked
package dev.troupe.tune;

import org.jspecify.annotations.NullMarked;
