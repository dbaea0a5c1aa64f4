/**
 * What every core shares: how it is driven, and reliable channels over a network that is not.
 *
 * <p>Artery and shortcuts may drop frames, and a link may be replaced. So each pair of cores keeps a channel, and can
 * assume that a living peer hears everything once and in order. Addresses name incarnations. Records keep no channel:
 * requests to them are safe to repeat, and are repeated until answered.
 */
@NullMarked
package dev.troupe.internal.channel;

import org.jspecify.annotations.NullMarked;
