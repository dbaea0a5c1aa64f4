/** Finds node providers, and holds the local one. */
@NullMarked
package dev.troupe.internal.autoscaler.provider;

import org.jspecify.annotations.NullMarked;
