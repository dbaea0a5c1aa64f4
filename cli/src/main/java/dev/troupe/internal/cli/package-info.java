/** The {@code troupe} command: one class for each of its commands. */
@NullMarked
package dev.troupe.internal.cli;

import org.jspecify.annotations.NullMarked;
