/** What runs inside the JVM of a test's node. */
@NullMarked
package dev.troupe.internal.testkit;

import org.jspecify.annotations.NullMarked;
