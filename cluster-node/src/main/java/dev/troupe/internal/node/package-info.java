/**
 * A running node: the actors around its cores, its worker processes, and the links of drivers and workers.
 *
 * <p>A thread that reads a socket runs the Node actor itself if that is idle.
 */
@NullMarked
package dev.troupe.internal.node;

import org.jspecify.annotations.NullMarked;
