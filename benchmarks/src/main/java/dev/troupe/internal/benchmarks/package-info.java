/** Measures Troupe through its public API, with workloads that can be run the same way on its peers. */
@NullMarked
package dev.troupe.internal.benchmarks;

import org.jspecify.annotations.NullMarked;
