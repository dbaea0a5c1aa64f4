/** A process's side of its node's object store: it writes and reads blobs, and uploads a class path. */
@NullMarked
package dev.troupe.internal.blob;

import org.jspecify.annotations.NullMarked;
