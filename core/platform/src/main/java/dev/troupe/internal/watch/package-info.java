/** Watches which files and servers a program and its descendants use, through Linux's {@code seccomp} and {@code ptrace}. */
@NullMarked
package dev.troupe.internal.watch;

import org.jspecify.annotations.NullMarked;
