package dev.troupe.internal.command;

import dev.troupe.Blob;
import dev.troupe.internal.watch.PlaceUse;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How one item of a job array has ended, whether well or not.
 *
 * @param trouble follows the program's name in a sentence; null if it succeeded
 * @param files its outputs, and what it printed as {@code stdout} and {@code stderr}
 * @param use null if it names no absolute path in a folder that its node has
 */
public record ItemResult(
        int code,
        @Nullable String trouble,
        String node,
        long tookMs,
        Map<String, Blob> files,
        @Nullable PlaceUse use) {}
