/** Commands: programs that run as tasks, with their files moved through the object store. */
@NullMarked
package dev.troupe.internal.command;

import org.jspecify.annotations.NullMarked;
