/** What outlives a head: the journal, in memory or in a database, and the state directory. */
@NullMarked
package dev.troupe.internal.journal;

import org.jspecify.annotations.NullMarked;
