/** What Spring Boot finds by itself when the starter is on its class path. */
@NullMarked
package dev.troupe.internal.spring;

import org.jspecify.annotations.NullMarked;
