/**
 * Gives work the static fields that its driver has changed. The program's own class files say which fields a function
 * could read and who writes them, and the driver's values say which of those need to travel.
 */
@NullMarked
package dev.troupe.internal.statics;

import org.jspecify.annotations.NullMarked;
