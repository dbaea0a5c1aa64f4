/**
 * The planner: a deterministic function from a snapshot of supply and demand to the nodes to launch and to remove.
 *
 * <p>Where types have prices, the choice of new nodes is tried by best fit, by work for the money, and with each type
 * first.
 */
@NullMarked
package dev.troupe.internal.autoscaler.plan;

import org.jspecify.annotations.NullMarked;
