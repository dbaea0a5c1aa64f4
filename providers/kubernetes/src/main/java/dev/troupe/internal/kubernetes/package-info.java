/** The provider {@code kubernetes}: a pod for each node. Nothing else depends on this package, or on its client. */
@NullMarked
package dev.troupe.internal.kubernetes;

import org.jspecify.annotations.NullMarked;
