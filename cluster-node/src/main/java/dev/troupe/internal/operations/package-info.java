/** What the HTTP routes and the gRPC services both do. Each asks the cluster as the command does, and blocks. */
@NullMarked
package dev.troupe.internal.operations;

import org.jspecify.annotations.NullMarked;
