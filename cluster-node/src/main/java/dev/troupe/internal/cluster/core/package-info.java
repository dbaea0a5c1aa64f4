/** Decides whom a member watches, how briskly it gossips, and whom it declares down. */
@NullMarked
package dev.troupe.internal.cluster.core;

import org.jspecify.annotations.NullMarked;
