/**
 * Runs the code of a caller from another job against an actor whose classes are of another version. The JVM keeps one
 * version of each class, so that objects keep their types; the caller's edited methods are copied in beside it.
 */
@NullMarked
package dev.troupe.internal.redeploy;

import org.jspecify.annotations.NullMarked;
