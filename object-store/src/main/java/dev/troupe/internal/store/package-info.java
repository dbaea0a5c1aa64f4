/** A node's object store: the actor, memory, files and threads around the core. It sees only opaque blobs. */
@NullMarked
package dev.troupe.internal.store;

import org.jspecify.annotations.NullMarked;
