/** A running node: the actors around its cores, its worker processes, and the links of drivers and workers. */
@NullMarked
package dev.troupe.internal.node;

import org.jspecify.annotations.NullMarked;
