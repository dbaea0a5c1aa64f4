/** The folder where Troupe keeps a user's credentials, caches and state, and its records of background nodes. */
@NullMarked
package dev.troupe.internal.home;

import org.jspecify.annotations.NullMarked;
