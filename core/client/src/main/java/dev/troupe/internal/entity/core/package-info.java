/** Decides what a host of entities runs, stores and answers. */
@NullMarked
package dev.troupe.internal.entity.core;

import org.jspecify.annotations.NullMarked;
