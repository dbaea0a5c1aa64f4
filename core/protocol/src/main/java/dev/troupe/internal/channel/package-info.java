/** What every core shares: how it is driven, and reliable channels over a network that is not. */
@NullMarked
package dev.troupe.internal.channel;

import org.jspecify.annotations.NullMarked;
