/** The planner: a deterministic function from a snapshot of supply and demand to the nodes to launch and to remove. */
@NullMarked
package dev.troupe.internal.autoscaler.plan;

import org.jspecify.annotations.NullMarked;
