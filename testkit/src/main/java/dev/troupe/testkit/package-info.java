/** JUnit 5 extensions for testing programs that use Troupe: clusters of real nodes, faults and leak checks. */
@NullMarked
package dev.troupe.testkit;

import org.jspecify.annotations.NullMarked;
