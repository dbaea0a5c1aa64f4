/** Troupe for programs that use Pekko: {@link dev.troupe.pekko.TroupeStreams} and {@link dev.troupe.pekko.BehaviorHandle}. */
@NullMarked
package dev.troupe.pekko;

import org.jspecify.annotations.NullMarked;
