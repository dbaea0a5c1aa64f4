/** A node's first port, from both ends: links for drivers elsewhere, and the question that nodes ask before they join. */
@NullMarked
package dev.troupe.internal.grpc;

import org.jspecify.annotations.NullMarked;
