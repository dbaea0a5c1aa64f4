/** What the command and the HTTP port show of a cluster. The records here are the fields of their JSON, which users rely on. */
@NullMarked
package dev.troupe.internal.listing;

import org.jspecify.annotations.NullMarked;
