/** Serves the gRPC API {@code troupe.v1}, whose messages and handlers are generated from the files in {@code proto}. */
@NullMarked
package dev.troupe.internal.rpc;

import org.jspecify.annotations.NullMarked;
