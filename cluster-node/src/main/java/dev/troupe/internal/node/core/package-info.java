/** The Node core, which has the last word on the node's resources, leases and workers. */
@NullMarked
package dev.troupe.internal.node.core;

import org.jspecify.annotations.NullMarked;
