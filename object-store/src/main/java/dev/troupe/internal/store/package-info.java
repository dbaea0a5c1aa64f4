/**
 * A node's object store: the actor, memory, files and threads around the core. It sees only opaque blobs.
 *
 * <p>Pages are committed with ordinary writes before anyone maps them, so a full file system raises no SIGBUS. Blobs
 * are sent to other nodes straight from those pages.
 */
@NullMarked
package dev.troupe.internal.store;

import org.jspecify.annotations.NullMarked;
