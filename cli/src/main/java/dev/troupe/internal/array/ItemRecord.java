package dev.troupe.internal.array;

import dev.troupe.internal.tune.view.ResultsCsv;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What an item's folder says of its last run.
 *
 * @param key a digest of the item and of all that it ran with
 * @param code null if its program did not end by itself or at its limit
 * @param error null if it succeeded
 * @param sizes of the files beside this, by which one that is deleted or cut short shows
 * @param stamps of the files that it has reached by absolute paths, as {@link ItemInputs} keeps them
 * @param knownUntilMs a file of the item's that has no stamp counts only if it has changed after this; zero in an older record
 * @param unsure the files that changed under it by an unknown hand; null if there are none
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
        Map<String, String> stamps,
        long knownUntilMs,
        @Nullable List<String> unsure) {
    /** Returns its line of the summary, from the status on. */
    String cells() {
        return String.join(
                ",",
                error == null ? "succeeded" : "failed",
                Objects.toString(code, ""),
                Integer.toString(attempts),
                BigDecimal.valueOf(tookMs, 3).toPlainString(),
                ResultsCsv.inert(node),
                error == null ? "" : ResultsCsv.inert(error.lines().findFirst().orElse("")));
    }

    ItemRecord withStamps(Map<String, String> others) {
        return new ItemRecord(key, item, code, error, attempts, node, tookMs, sizes, others, knownUntilMs, unsure);
    }

    /** Returns it as a success, once the user has said that the item made the changes which were unsure. */
    ItemRecord accepted() {
        return new ItemRecord(key, item, code, null, attempts, node, tookMs, sizes, stamps, knownUntilMs, null);
    }
}
