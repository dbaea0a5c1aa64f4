/** Decides which refs a process holds, and what its job hears of that. It has no threads, locks or collector. */
@NullMarked
package dev.troupe.internal.session.core;

import org.jspecify.annotations.NullMarked;
