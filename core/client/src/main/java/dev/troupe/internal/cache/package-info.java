/** The task cache: what names an entry, and the files that keep results from one run to the next. */
@NullMarked
package dev.troupe.internal.cache;

import org.jspecify.annotations.NullMarked;
