package dev.troupe.internal.entity;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.durable.KeyTable;
import dev.troupe.internal.entity.core.ShardRecord;
import dev.troupe.internal.results.ResultKey;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Outcome;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.SequencedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One shard's states and remembered requests, in its log. An index off the heap says where the last record of each is, and what
 * has been added is found before it is written. Once half of the log is outdated, the rest of its oldest batches is written again
 * and they are dropped. One thread writes, and any may read.
 */
public final class ShardStore implements AutoCloseable {
    /** A batch counts for at least this much, as each costs a request to read. */
    private static final int LEAST_BATCH_BYTES = 1024;

    private static final int MOST_BATCHES_READ_AT_ONCE = 64;
    private static final long MOST_COPIED_AT_ONCE = 2 << 20;
    private static final long CACHED_BYTES = 1 << 20;

    /** Remembered requests expire unseen, so a batch is looked at once the last of them has. */
    private static final long REVIEWED_AFTER_MS = 8 * EntityCall.REMEMBERED_MS;

    private static final class Batch {
        final int bytes;
        final long ageMs;
        int live;

        Batch(int bytes, long ageMs) {
            this.bytes = Math.max(LEAST_BATCH_BYTES, bytes);
            this.ageMs = ageMs;
        }
    }

    /** What one append takes. It may be tried any number of times. */
    public static final class Commit {
        private final Map<ResultKey, ShardRecord> indexed = new LinkedHashMap<>();
        private final List<ShardRecord> others = new ArrayList<>();
        private final List<Long> places = new ArrayList<>();
        private byte @Nullable [] bytes;
        private long weight;
        private long ageMs;
        private long dropsBefore;
    }

    private final FencedLog log;
    private final long slackBytes;
    private final MessageDigest sha = Sha256.start();
    private final KeyTable index = new KeyTable();
    private final NavigableMap<Long, Batch> batches = new TreeMap<>();
    private final SequencedMap<Long, byte[]> cache = new LinkedHashMap<>(16, 0.75f, true);
    private Commit open = new Commit();
    private Commit underWay = new Commit();
    private long cachedBytes;
    private long totalBytes;
    private long liveBytes;
    private long entities;
    private long ageMs;
    private boolean closed;

    private ShardStore(FencedLog log, long slackBytes) {
        this.log = log;
        this.slackBytes = slackBytes;
    }

    /**
     * Reads a log that has just been taken over, and hands on the records that it does not keep itself.
     *
     * @param slackBytes how much of the log may be outdated in any case
     */
    public static ShardStore open(FencedLog log, long slackBytes, Consumer<ShardRecord> others) throws IOException {
        ShardStore store = new ShardStore(log, slackBytes);
        boolean opened = false;
        try {
            log.replay((position, bytes) -> {
                List<Runnable> entries = new ArrayList<>();
                store.ageMs = BatchFormat.read(bytes, (record, offset, length) -> {
                    ResultKey key = store.keyOf(record);
                    entries.add(
                            key == null
                                    ? () -> others.accept(record)
                                    : () -> store.place(key, record, position, placeOf(offset, length)));
                });
                store.added(position, bytes, store.ageMs);
                entries.forEach(Runnable::run);
            });
            opened = true;
            return store;
        } finally {
            if (!opened) {
                store.close();
            }
        }
    }

    private static long placeOf(int offset, int length) {
        return (long) offset << 32 | length;
    }

    private @Nullable ResultKey keyOf(ShardRecord record) {
        return switch (record) {
            case ShardRecord.State state -> keyOf(state.key(), "");
            case ShardRecord.Remembered request -> keyOf(request.key(), request.request());
            default -> null;
        };
    }

    /** Digests characters, as not every string has an encoding. */
    private ResultKey keyOf(String key, String request) {
        ByteBuffer text = ByteBuffer.allocate(2 * (1 + key.length() + request.length()));
        text.asCharBuffer().put((char) key.length()).put(key).put(request);
        ByteBuffer digest = ByteBuffer.wrap(sha.digest(text.array()));
        return new ResultKey(digest.getLong(), digest.getLong());
    }

    private void added(long position, byte[] bytes, long atMs) {
        Batch batch = new Batch(bytes.length, atMs);
        batches.put(position, batch);
        totalBytes += batch.bytes;
    }

    private void place(ResultKey key, ShardRecord record, long position, long place) {
        boolean existed = unplace(key);
        boolean exists = !(record instanceof ShardRecord.State state && state.json() == null);
        if (exists) {
            index.put(key, new ResultKey(position, place));
            requireNonNull(batches.get(position)).live++;
            liveBytes += (int) place;
        }
        entities += record instanceof ShardRecord.State ? (exists ? 1 : 0) - (existed ? 1 : 0) : 0;
    }

    private boolean unplace(ResultKey key) {
        ResultKey old = index.remove(key);
        if (old != null) {
            requireNonNull(batches.get(old.high())).live--;
            liveBytes -= (int) old.low();
        }
        return old != null;
    }

    /** Returns the age that the shard had at its last write. */
    public synchronized long ageMs() {
        return ageMs;
    }

    public synchronized long entities() {
        return entities;
    }

    /** Returns about how much has been added since the last commit began. */
    public synchronized long unwrittenBytes() {
        return open.weight;
    }

    public synchronized void add(ShardRecord record) {
        ResultKey key = keyOf(record);
        if (key == null) {
            open.others.add(record);
        } else {
            open.indexed.put(key, record);
        }
        open.weight += switch (record) {
            case ShardRecord.State(var _, byte[] json) when json != null -> json.length;
            case ShardRecord.Answered answer -> answer.outcome().weight();
            default -> 0;
        };
    }

    public byte @Nullable [] stateOf(String key) throws IOException {
        return find(key, "") instanceof ShardRecord.State state ? state.json() : null;
    }

    public @Nullable Outcome outcomeOf(String key, String request) throws IOException {
        return find(key, request) instanceof ShardRecord.Remembered found ? found.outcome() : null;
    }

    private @Nullable ShardRecord find(String key, String request) throws IOException {
        while (true) {
            ResultKey digest;
            ResultKey place;
            synchronized (this) {
                if (closed) {
                    throw new FencedException("the shard has been closed");
                }
                digest = keyOf(key, request);
                ShardRecord fresh = open.indexed.getOrDefault(digest, underWay.indexed.get(digest));
                place = fresh == null ? index.get(digest) : null;
                if (place == null) {
                    return fresh;
                }
            }
            try {
                return BatchFormat.readAt(batchAt(place.high()), (int) (place.low() >>> 32));
            } catch (IOException e) {
                // The batch may have been dropped meanwhile, by us or by the next host.
                log.checkHeld();
                synchronized (this) {
                    if (!closed && place.equals(index.get(digest))) {
                        throw e;
                    }
                }
            }
        }
    }

    private byte[] batchAt(long position) throws IOException {
        synchronized (this) {
            byte[] cached = cache.get(position);
            if (cached != null) {
                return cached;
            }
        }
        byte[] bytes = log.read(position);
        synchronized (this) {
            cachedBytes += cache.put(position, bytes) == null ? Math.max(LEAST_BATCH_BYTES, bytes.length) : 0;
            while (cachedBytes > CACHED_BYTES && (cache.size() > 1 || cachedBytes > 4 * CACHED_BYTES)) {
                cachedBytes -= Math.max(
                        LEAST_BATCH_BYTES,
                        requireNonNull(cache.pollFirstEntry()).getValue().length);
            }
        }
        return bytes;
    }

    /**
     * Adds what still counts of the oldest batches, if it is time. If it returns true, the next commit drops them, so the caller
     * must add the records that this store does not keep itself.
     */
    public boolean compact(long nowMs) throws IOException {
        long copied = 0;
        int reads = 0;
        long last = -1;
        long outdated = totalBytes - 2 * liveBytes;
        boolean crowded = outdated > slackBytes;
        for (Map.Entry<Long, Batch> next : batches.entrySet()) {
            Batch batch = next.getValue();
            boolean due = crowded ? outdated > 0 : nowMs - batch.ageMs > REVIEWED_AFTER_MS;
            if (!due || reads >= MOST_BATCHES_READ_AT_ONCE || copied >= MOST_COPIED_AT_ONCE) {
                break;
            } else if (batch.live > 0) {
                reads++;
                copied += batch.bytes;
                keepLive(next.getKey(), nowMs);
            }
            outdated -= batch.bytes;
            last = next.getKey();
        }
        open.dropsBefore = last + 1;
        return last >= 0;
    }

    private void keepLive(long position, long nowMs) throws IOException {
        byte[] bytes;
        try {
            bytes = log.read(position);
        } catch (DamagedException e) {
            // The next host may have dropped it.
            log.checkHeld();
            throw e;
        }
        synchronized (this) {
            BatchFormat.read(bytes, (record, offset, length) -> {
                ResultKey key = keyOf(record);
                if (key == null
                        || open.indexed.containsKey(key)
                        || !new ResultKey(position, placeOf(offset, length)).equals(index.get(key))) {
                    return;
                } else if (record instanceof ShardRecord.Remembered request && request.untilMs() < nowMs) {
                    unplace(key);
                } else {
                    open.indexed.put(key, record);
                }
            });
        }
    }

    /** Begins a commit of all that has been added. */
    public synchronized Commit take(long nowMs) {
        underWay = open;
        underWay.ageMs = nowMs;
        open = new Commit();
        return underWay;
    }

    /** Returns once the storage has a commit, and no other host has written before it began. */
    public void write(Commit commit) throws IOException {
        if (commit.indexed.isEmpty() && commit.others.isEmpty()) {
            log.checkHeld();
        } else {
            append(commit);
        }
        if (commit.dropsBefore > 0) {
            synchronized (this) {
                Map<Long, Batch> dropped = batches.headMap(commit.dropsBefore);
                dropped.values().forEach(batch -> totalBytes -= batch.bytes);
                dropped.clear();
            }
            try {
                log.dropBefore(commit.dropsBefore);
            } catch (IOException _) {
                // They go with the next that are dropped.
            }
        }
    }

    private void append(Commit commit) throws IOException {
        if (commit.bytes == null) {
            List<ShardRecord> records = new ArrayList<>(commit.indexed.values());
            records.addAll(commit.others);
            commit.bytes = BatchFormat.write(
                    commit.ageMs, records, (_, offset, length) -> commit.places.add(placeOf(offset, length)));
        }
        long position = log.append(commit.bytes);
        synchronized (this) {
            added(position, commit.bytes, commit.ageMs);
            Iterator<Long> places = commit.places.iterator();
            commit.indexed.forEach((key, record) -> place(key, record, position, places.next()));
            ageMs = commit.ageMs;
            underWay = new Commit();
        }
    }

    /** Is for the thread that writes. */
    @Override
    public synchronized void close() {
        closed = true;
        index.close();
        cache.clear();
        log.close();
    }
}
