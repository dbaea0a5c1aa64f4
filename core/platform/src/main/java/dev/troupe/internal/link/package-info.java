/** The one connection that a driver or a worker has to its node. */
@NullMarked
package dev.troupe.internal.link;

import org.jspecify.annotations.NullMarked;
