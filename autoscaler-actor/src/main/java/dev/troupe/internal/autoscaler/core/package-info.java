/** The Autoscaler core: it plans on each of the ledger's load snapshots, and sees every launch through to its stop. */
@NullMarked
package dev.troupe.internal.autoscaler.core;

import org.jspecify.annotations.NullMarked;
