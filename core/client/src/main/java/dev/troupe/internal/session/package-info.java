/** The API as one process of one job sees it: refs, handles, builders and waits. Drivers and workers share it. */
@NullMarked
package dev.troupe.internal.session;

import org.jspecify.annotations.NullMarked;
