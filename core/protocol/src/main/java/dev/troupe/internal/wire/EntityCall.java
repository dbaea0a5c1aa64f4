package dev.troupe.internal.wire;

import dev.troupe.internal.spi.Excerpt;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is asked of one entity.
 *
 * @param request under which its outcome is remembered; null if it is not. The first letter says who has made it up.
 * @param function empty for a deletion
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared; a wrapper would cost a copy.
public record EntityCall(
        String kind, String key, Mode mode, @Nullable String request, byte[] function) {
    /** Part of the stored format, as is {@link #shardOf}. */
    public static final int SHARDS = 32;

    /** The most that a function, or its result, may have. */
    public static final int MOST_BYTES = 8 << 20;

    public static final String OF_A_USER = "u";
    public static final String OF_A_DURABLE_JOB = "j";
    public static final String OF_AN_ENTITY = "e";

    /** For how long a shard remembers what it has answered. Only time in which the shard is in use counts. */
    public static final long REMEMBERED_MS = 24 * 3_600_000L;

    public enum Mode {
        CALL,
        READ,
        DELETE
    }

    /** One link in a chain of waits: an entity whose turn waits for a call, and whether the call before it is queued there. */
    public record Wait(String kind, String key, RefId call, boolean queued) {
        /** A longer chain is not followed. */
        public static final int MOST = 1024;

        /** A link that waits for more than this many is followed to the first of them. */
        public static final int MOST_BRANCHES = 16;

        /** Returns a chain with one more link that is no entity, such as a task. It is empty if that would go round in a circle. */
        public static List<Wait> extend(List<Wait> chain, String label, RefId awaited) {
            return chain.size() >= MOST || chain.stream().anyMatch(wait -> wait.call.equals(awaited))
                    ? List.of()
                    : Stream.concat(chain.stream(), Stream.of(new Wait("", label, awaited, false)))
                            .toList();
        }

        public boolean isEntity() {
            return !kind.isEmpty();
        }

        public String label() {
            return isEntity() ? EntityCall.label(kind, key) : key;
        }
    }

    public static int shardOf(String key) {
        return (key.hashCode() * 0x9E3779B9) >>> 27;
    }

    public EntityCall withRequest(@Nullable String other) {
        return new EntityCall(kind, key, mode, other, function);
    }

    public boolean isFrom(String origin) {
        return request != null && request.startsWith(origin);
    }

    public int weight() {
        return 64 + kind.length() + key.length() + function.length + (request == null ? 0 : request.length());
    }

    public static String label(String kind, String key) {
        return "entity " + kind + " '" + Excerpt.of(key) + "'";
    }
}
