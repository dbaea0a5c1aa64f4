/**
 * A worker JVM: it runs one job's tasks or actors, a thread each, and exits when its link to the node closes.
 *
 * <p>The thread that reads a socket runs a single short task or call itself, and is relieved if that blocks or takes 1
 * to 2 ms.
 */
@NullMarked
package dev.troupe.internal.worker;

import org.jspecify.annotations.NullMarked;
