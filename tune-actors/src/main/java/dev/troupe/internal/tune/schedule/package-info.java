/** The schedulers, which stop, pause and change trials by what they report. */
@NullMarked
package dev.troupe.internal.tune.schedule;

import org.jspecify.annotations.NullMarked;
