/** Keeps the jars of jobs' class paths by content hash, and gets them from drivers and from other nodes. */
@NullMarked
package dev.troupe.internal.store.code;

import org.jspecify.annotations.NullMarked;
