/** What stands behind {@code dev.troupe.tune}: an experiment's options, the shell that runs it in the driver, and its results. */
@NullMarked
package dev.troupe.internal.tune;

import org.jspecify.annotations.NullMarked;
