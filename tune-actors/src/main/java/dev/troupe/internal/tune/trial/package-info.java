/** The Trial: a sharded actor on the heads that owns one trial's group, attempts and retries. */
@NullMarked
package dev.troupe.internal.tune.trial;

import org.jspecify.annotations.NullMarked;
