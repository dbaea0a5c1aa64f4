/** Reads {@code experiment.yaml}. */
@NullMarked
package dev.troupe.internal.tune.file;

import org.jspecify.annotations.NullMarked;
