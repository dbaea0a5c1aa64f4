/** The deterministic core that runs a program's ranks as one: their start, input, PMI exchange and outcome. */
@NullMarked
package dev.troupe.internal.gang;

import org.jspecify.annotations.NullMarked;
