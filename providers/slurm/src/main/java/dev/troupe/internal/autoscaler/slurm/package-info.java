/** The provider {@code slurm}: each launch is a pilot job, which starts a node on every machine of its allocation. */
@NullMarked
package dev.troupe.internal.autoscaler.slurm;

import org.jspecify.annotations.NullMarked;
