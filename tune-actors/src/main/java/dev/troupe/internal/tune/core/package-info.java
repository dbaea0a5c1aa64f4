/** The Experiment core: what has happened in a search, and what should happen next. */
@NullMarked
package dev.troupe.internal.tune.core;

import org.jspecify.annotations.NullMarked;
