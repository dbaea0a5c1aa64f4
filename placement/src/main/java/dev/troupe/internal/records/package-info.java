/** The cores of the journaled records: what the cluster must remember of jobs and named actors when a head is lost. */
@NullMarked
package dev.troupe.internal.records;

import org.jspecify.annotations.NullMarked;
