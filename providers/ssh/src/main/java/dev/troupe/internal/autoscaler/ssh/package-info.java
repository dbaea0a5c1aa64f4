/** The provider that runs nodes on listed hosts through the system's {@code ssh}, and its agent on those hosts. */
@NullMarked
package dev.troupe.internal.autoscaler.ssh;

import org.jspecify.annotations.NullMarked;
