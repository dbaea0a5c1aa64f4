/**
 * What outlives a head: the journal, in memory or in a database, and the state directory.
 *
 * <p>Each event holds a record's whole state. Every fourth is followed by a snapshot, and events before the previous
 * snapshot are deleted. Writes that wait together share one sync. Each head tries PostgreSQL every 2 s to see whether
 * it takes writes.
 */
@NullMarked
package dev.troupe.internal.journal;

import org.jspecify.annotations.NullMarked;
