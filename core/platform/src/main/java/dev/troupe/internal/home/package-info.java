/** Finds the folder where Troupe keeps a user's credentials, caches and state. */
@NullMarked
package dev.troupe.internal.home;

import org.jspecify.annotations.NullMarked;
