/** Makes, stores and uses what shows that a process belongs to a cluster. */
@NullMarked
package dev.troupe.internal.credentials;

import org.jspecify.annotations.NullMarked;
