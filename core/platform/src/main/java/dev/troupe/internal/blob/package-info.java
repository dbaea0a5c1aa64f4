/**
 * A process's side of its node's object store: it writes and reads blobs, and uploads a class path.
 *
 * <p>Reads of one blob in one process share a mapping until it is collected.
 */
@NullMarked
package dev.troupe.internal.blob;

import org.jspecify.annotations.NullMarked;
