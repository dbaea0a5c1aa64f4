/** A process that hosts the system's libpmix for the ranks of one launch on one node. */
@NullMarked
package dev.troupe.internal.pmix;

import org.jspecify.annotations.NullMarked;
