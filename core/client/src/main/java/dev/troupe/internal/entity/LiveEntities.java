package dev.troupe.internal.entity;

import dev.troupe.Checkpointed;
import dev.troupe.internal.wire.EntityCall;
import java.lang.ref.SoftReference;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The entities of one shard that are in memory. The least recently used go first, and the collector may take any that has no turn. */
final class LiveEntities {
    private static final int MOST = 2048;
    private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 8 / EntityCall.SHARDS;

    /**
     * An entity's object.
     *
     * @param stored its state in the log; null if it has none
     * @param saved what it last saved, which differs from that until it first writes
     */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    record Live(Checkpointed<?> entity, byte @Nullable [] stored, byte[] saved) {}

    private static final class Entry extends SoftReference<Live> {
        final int bytes;
        final long usedMs;

        Entry(Live live, long usedMs) {
            super(live);
            bytes = live.saved.length;
            this.usedMs = usedMs;
        }
    }

    private final SequencedMap<String, Entry> entries = new LinkedHashMap<>();
    private long bytes;

    /** Takes an entity out for a turn, which puts it back only if it is as the log has it. */
    synchronized @Nullable Live take(String key) {
        Entry entry = entries.remove(key);
        bytes -= entry == null ? 0 : entry.bytes;
        return entry == null ? null : entry.get();
    }

    synchronized void put(String key, Live live, long nowMs) {
        entries.put(key, new Entry(live, nowMs));
        bytes += live.saved.length;
        dropWhile(_ -> entries.size() > MOST || (bytes > MOST_BYTES && entries.size() > 1));
    }

    synchronized void dropUnusedSince(long ms) {
        dropWhile(oldest -> oldest.usedMs < ms);
    }

    private void dropWhile(Predicate<Entry> goes) {
        while (!entries.isEmpty() && goes.test(entries.firstEntry().getValue())) {
            bytes -= entries.pollFirstEntry().getValue().bytes;
        }
    }

    synchronized int size() {
        return entries.size();
    }
}
