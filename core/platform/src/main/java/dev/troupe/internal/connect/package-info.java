/** Finding a running cluster and asking things of it, without starting a job there. */
@NullMarked
package dev.troupe.internal.connect;

import org.jspecify.annotations.NullMarked;
