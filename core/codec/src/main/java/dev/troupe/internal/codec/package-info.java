/** Turns users' values into bytes and back. */
@NullMarked
package dev.troupe.internal.codec;

import org.jspecify.annotations.NullMarked;
