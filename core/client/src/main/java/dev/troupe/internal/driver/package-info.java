/** The shell around a Job core in a user's program: opening a cluster, the link to a node, and attaching elsewhere. */
@NullMarked
package dev.troupe.internal.driver;

import org.jspecify.annotations.NullMarked;
