/** Reads {@code cluster.yaml}, and the snapshots that {@code troupe plan} takes. */
@NullMarked
package dev.troupe.internal.autoscaler.config;

import org.jspecify.annotations.NullMarked;
