/** The object channel: one TCP connection for each blob or jar that goes from one node to another. */
@NullMarked
package dev.troupe.internal.store.transfer;

import org.jspecify.annotations.NullMarked;
