/**
 * The Ledger core: the cluster's leases and unmet demand. It stores nothing, as nodes and jobs declare it all again to
 * each new ledger.
 */
@NullMarked
package dev.troupe.internal.ledger;

import org.jspecify.annotations.NullMarked;
