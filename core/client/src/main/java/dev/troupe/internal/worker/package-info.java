/** A worker JVM: it runs one job's tasks or actors, a thread each, and exits when its link to the node closes. */
@NullMarked
package dev.troupe.internal.worker;

import org.jspecify.annotations.NullMarked;
