/** Jobs whose drivers run on a head: their folders, the process that keeps each, and the answers to clients. */
@NullMarked
package dev.troupe.internal.submitted;

import org.jspecify.annotations.NullMarked;
