/** A node's second port: Pekko Management's routes and ours, behind the cluster's token. */
@NullMarked
package dev.troupe.internal.http;

import org.jspecify.annotations.NullMarked;
