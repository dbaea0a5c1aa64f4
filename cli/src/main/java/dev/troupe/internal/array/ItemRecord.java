package dev.troupe.internal.array;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an item's folder says of its last run.
 *
 * @param key a digest of the item and of all that it ran with
 * @param code null if its program did not end by itself or at its limit
 * @param error null if it succeeded
 * @param sizes of the files beside this, by which one that is deleted or cut short shows
 * @param stamps as {@link ItemFiles#stampsOf} gave them after the run
 */
record ItemRecord(
        String key,
        String item,
        @Nullable Integer code,
        @Nullable String error,
        int attempts,
        String node,
        long tookMs,
        Map<String, Long> sizes,
        Map<String, String> stamps) {}
