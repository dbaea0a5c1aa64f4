/**
 * The Autoscaler core: it plans on each of the ledger's load snapshots, and sees every launch through to its stop.
 *
 * <p>The ids of a cluster's launches have a random prefix, and it stops no others, so clusters can share an account.
 */
@NullMarked
package dev.troupe.internal.autoscaler.core;

import org.jspecify.annotations.NullMarked;
