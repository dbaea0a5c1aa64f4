/** Finds a driver's classes, packs them for shipping, and loads them apart from Troupe's own. */
@NullMarked
package dev.troupe.internal.code;

import org.jspecify.annotations.NullMarked;
