/**
 * The Job core, which runs in the driver. It owns the task graph, who holds each ref, where large values are and how to
 * rebuild them, the job's leases, and its actors. It never looks inside a value.
 */
@NullMarked
package dev.troupe.internal.job;

import org.jspecify.annotations.NullMarked;
