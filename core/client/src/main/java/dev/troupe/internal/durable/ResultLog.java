package dev.troupe.internal.durable;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.results.ResultKey;
import dev.troupe.internal.results.Shelf;
import dev.troupe.internal.storage.DamagedException;
import dev.troupe.internal.storage.FencedException;
import dev.troupe.internal.storage.FencedLog;
import dev.troupe.internal.storage.PatientStorage;
import dev.troupe.internal.storage.Storage;
import java.io.IOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One job's records in a {@link FencedLog}, with an index by slot. The last record of a slot counts. One thread uses it.
 *
 * <p>A batch is the format, the number of the run, and records. A record is its kind, its slot, the length of its body, and
 * that. An outcome's body is its two conditions, the programs below it and its {@link OutcomeFormat}.
 */
final class ResultLog implements AutoCloseable {
    static final int FORMAT = 1;

    private static final int BATCH_BYTES = 4 << 20;
    private static final long CACHED_BYTES =
            Math.min(64L << 20, Runtime.getRuntime().maxMemory() / 16);

    /** The order is part of the format. */
    enum Kind {
        SUCCEEDED,
        FAILED,
        STARTED,
        /** Has no slot, but the name of a large value that is damaged. */
        VALUE_LOST,
        /** See {@link TaskFamilies}. */
        FAMILY,
        /** Its slot is zero, and its body is the job's {@link #identity}. */
        IDENTITY
    }

    private static final List<Kind> KINDS = List.of(Kind.values());

    /** A record, with the number of the run that wrote it. */
    record Entry(Kind kind, int run, long position, int offset) {}

    private record Unindexed(ResultKey slot, Kind kind, int offset) {}

    private final FencedLog log;
    private final PatientStorage patient;
    private final KeyTable index = new KeyTable();
    private final Set<ResultKey> lostValues = new HashSet<>();
    private final SequencedMap<Long, byte[]> cache = new LinkedHashMap<>(16, 0.75f, true);
    private final Output batch = new Output(1 << 16, -1);

    /** The records in the batch that may be looked up by this driver. */
    private final SequencedMap<ResultKey, Unindexed> unindexed = new LinkedHashMap<>();

    private long cachedBytes;
    private int run;
    private boolean hadRecords;
    private @Nullable ResultKey identity;

    private ResultLog(FencedLog log, PatientStorage patient) {
        this.log = log;
        this.patient = patient;
    }

    /** Takes the log over, and reads it. */
    static ResultLog open(Storage storage, DurableSettings settings, PatientStorage patient)
            throws FencedException, DamagedException, InterruptedException {
        String name = settings.folder() + "/log";
        ResultLog results = patient.get(() -> {
            ResultLog opened = new ResultLog(storage.takeOver(name, settings.attempt()), patient);
            try {
                opened.log.replay((position, bytes) -> opened.index(position, bytes, settings.storage()));
                return opened;
            } catch (IOException | RuntimeException e) {
                opened.close();
                throw e;
            }
        });
        boolean retries = settings.retryFailed() && results.hadRecords;
        results.run = settings.run() > 0 ? settings.run() : Math.max(1, results.run) + (retries ? 1 : 0);
        if (retries) {
            // An empty batch, so that the next driver is of this run too.
            results.begin();
        }
        return results;
    }

    private void index(long position, byte[] bytes, String where) throws DamagedException {
        Input in = new Input(bytes);
        int format = in.readVarInt(true);
        if (format != FORMAT) {
            throw new DamagedException(
                    "the records in " + where + " have format " + format + ", from a newer release of Troupe");
        }
        run = in.readVarInt(true);
        while (!in.end()) {
            Kind kind = KINDS.get(in.readByte());
            ResultKey slot = OutcomeFormat.readKey(in);
            int length = in.readInt();
            index(slot, new Entry(kind, run, position, in.position()));
            in.skip(length);
            hadRecords = true;
        }
        if (cachedBytes + bytes.length <= CACHED_BYTES) {
            remember(position, bytes);
        }
    }

    private void index(ResultKey slot, Entry entry) {
        if (entry.kind == Kind.VALUE_LOST) {
            lostValues.add(slot);
        } else {
            index.put(
                    slot,
                    new ResultKey(
                            entry.position,
                            (long) entry.run << 35 | (long) KINDS.indexOf(entry.kind) << 32 | entry.offset));
        }
    }

    boolean hadRecords() {
        return hadRecords;
    }

    int run() {
        return run;
    }

    /** Returns what tells this job from all others, which is random. It is stored with the next commit. */
    ResultKey identity() throws FencedException, DamagedException, InterruptedException {
        if (identity == null) {
            Entry stored = find(ResultKey.ZERO);
            UUID fresh = UUID.randomUUID();
            ResultKey key = stored == null
                    ? new ResultKey(fresh.getMostSignificantBits(), fresh.getLeastSignificantBits())
                    : OutcomeFormat.readKey(bodyOf(stored));
            if (stored == null) {
                add(Kind.IDENTITY, ResultKey.ZERO, false, out -> OutcomeFormat.writeKey(out, key));
            }
            identity = key;
        }
        return identity;
    }

    boolean isLost(Shelf shelf) {
        return lostValues.contains(shelf.name());
    }

    @Nullable
    Entry find(ResultKey slot) throws FencedException, DamagedException, InterruptedException {
        if (unindexed.containsKey(slot)) {
            commit();
        }
        ResultKey packed = index.get(slot);
        return packed == null
                ? null
                : new Entry(
                        KINDS.get((int) (packed.low() >>> 32) & 7), (int) (packed.low() >>> 35), packed.high(), (int)
                                packed.low());
    }

    Input bodyOf(Entry entry) throws FencedException, DamagedException, InterruptedException {
        byte[] bytes = cache.get(entry.position);
        if (bytes == null) {
            bytes = patient.get(() -> log.read(entry.position));
            remember(entry.position, bytes);
        }
        return new Input(bytes, entry.offset, bytes.length - entry.offset);
    }

    private void remember(long position, byte[] bytes) {
        cache.put(position, bytes);
        for (cachedBytes += bytes.length; cachedBytes > CACHED_BYTES; ) {
            cachedBytes -= requireNonNull(cache.pollFirstEntry()).getValue().length;
        }
    }

    private void begin() {
        if (batch.position() == 0) {
            batch.writeVarInt(FORMAT, true);
            batch.writeVarInt(run, true);
        }
    }

    /** Adds a record to the batch. It is {@code findable} if this driver may look for it. */
    void add(Kind kind, ResultKey slot, boolean findable, Consumer<Output> body)
            throws FencedException, DamagedException, InterruptedException {
        begin();
        batch.writeByte(KINDS.indexOf(kind));
        OutcomeFormat.writeKey(batch, slot);
        batch.writeInt(0);
        int offset = batch.position();
        body.accept(batch);
        int end = batch.position();
        batch.setPosition(offset - Integer.BYTES);
        batch.writeInt(end - offset);
        batch.setPosition(end);
        if (findable) {
            unindexed.put(slot, new Unindexed(slot, kind, offset));
        }
        if (end >= BATCH_BYTES) {
            commit();
        }
    }

    /** Returns once the storage has all that was added. */
    void commit() throws FencedException, DamagedException, InterruptedException {
        if (batch.position() > 0) {
            byte[] bytes = batch.toBytes();
            long position = patient.get(() -> log.append(bytes));
            unindexed.values().forEach(each -> index(each.slot, new Entry(each.kind, run, position, each.offset)));
            unindexed.clear();
            batch.reset();
        }
    }

    @Override
    public void close() {
        log.close();
        index.close();
    }
}
