/** How the API's static methods find their implementation. Not for users. */
@NullMarked
package dev.troupe.internal.spi;

import org.jspecify.annotations.NullMarked;
