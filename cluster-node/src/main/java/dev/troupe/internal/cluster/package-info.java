/** A node as a member of a Pekko cluster: joining, leaving, carrying frames, and the shells of the cores on heads. */
@NullMarked
package dev.troupe.internal.cluster;

import org.jspecify.annotations.NullMarked;
