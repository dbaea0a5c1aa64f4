package dev.troupe.internal.storage;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A fenced log in numbered objects, each written only if its number is free. A taker's <i>fence</i> is the next number, which
 * the old writer then finds taken.
 *
 * <p>Numbers are freed when entries are dropped or packed, so one who was paused may get a number that others have used. A taker
 * therefore checks that no higher one exists, as the newest is never deleted. A writer checks that its <i>token</i> does,
 * which a taker deletes first. That also stops a busy writer, who could otherwise win every race for the next number.
 */
public final class BucketLog implements FencedLog {
    static final String TOKEN = ".writer";

    private static final int MOST_RACES = 100;
    private static final int PACK_BYTES = 2 << 20;

    /**
     * What differs in the simulator.
     *
     * @param readers runs the requests of a replay, many at once
     * @param packer merges small batches, which no append waits for
     */
    public record Settings(RandomGenerator random, int batchesInAPack, Executor readers, Executor packer) {}

    private final LogObjects objects;
    private final String folder;
    private final Settings settings;
    private final EntryIndex index;
    private final EntryReader reader;
    private final Map<Long, Long> earlierSizes;
    private final UnsettledAppend unsettled = new UnsettledAppend();

    /** The entries up to {@link #newest} that are for the next pack. */
    private final List<byte[]> unpacked = new ArrayList<>();

    private long unpackedBytes;
    private volatile LogEntry newest;
    private volatile long droppedBefore;
    private volatile boolean closed;
    private boolean fenced;

    private BucketLog(
            LogObjects objects,
            String folder,
            Settings settings,
            EntryIndex index,
            LogEntry fence,
            Map<Long, Long> earlierSizes) {
        this.objects = objects;
        this.folder = folder;
        this.settings = settings;
        this.index = index;
        this.earlierSizes = earlierSizes;
        reader = new EntryReader(objects, index, settings.readers);
        newest = fence;
    }

    /** Does {@link Storage#takeOver}, for the log whose keys begin with {@code folder}. */
    public static FencedLog takeOver(LogObjects objects, String folder, long epoch, Settings settings)
            throws IOException {
        EntryIndex index = new EntryIndex(objects, folder);
        NavigableMap<Long, Long> sizes = index.listAfter(-1);
        for (int race = 0; race < MOST_RACES; race++) {
            long number = sizes.isEmpty() ? 0 : sizes.lastKey() + 1;
            LogEntry last = number == 0 ? null : header(objects, index, number - 1);
            if (number > 0 && last == null) {
                sizes = index.listAfter(-1);
                continue;
            }
            long lastEpoch = last == null ? -1 : last.epoch();
            if (epoch != NEXT_EPOCH && epoch < lastEpoch) {
                throw new FencedException(
                        objects.describe(folder) + " has a writer of epoch " + lastEpoch + ", and this is of " + epoch);
            }
            if (last != null) {
                objects.delete(List.of(token(folder, last)));
            }
            LogEntry fence = new LogEntry(
                    number, epoch == NEXT_EPOCH ? lastEpoch + 1 : epoch, settings.random.nextLong(), number);
            objects.touch(token(folder, fence));
            boolean won = claim(objects, index.key(number), fence.encode(new byte[0]));
            sizes.putAll(index.listAfter(number - 1));
            if (won && !sizes.isEmpty() && sizes.lastKey() == number) {
                index.refresh(0);
                BucketLog log = new BucketLog(objects, folder, settings, index, fence, sizes);
                log.deleteLeftovers();
                return log;
            }
            objects.delete(List.of(token(folder, fence)));
        }
        throw new IOException(objects.describe(folder) + " cannot be opened, as others keep taking it over");
    }

    private static @Nullable LogEntry header(LogObjects objects, EntryIndex index, long number) throws IOException {
        byte[] header = objects.get(index.key(number), 0, LogEntry.HEADER_BYTES);
        return header == null ? null : LogEntry.header(header, number, objects.describe(index.key(number)));
    }

    /** A request that is repeated finds its own object in the way. */
    private static boolean claim(LogObjects objects, String key, byte[] entry) throws IOException {
        return objects.createIfAbsent(key, entry) || Arrays.equals(entry, objects.get(key));
    }

    private static String token(String folder, LogEntry entry) {
        return folder + "writers/" + EntryIndex.digits(entry.fence()) + "." + Long.toHexString(entry.writer()) + TOKEN;
    }

    /** Deletes what writers left when they crashed or woke up late. */
    private void deleteLeftovers() throws IOException {
        String tokens = folder + "writers/";
        objects.delete(Stream.concat(
                        objects.list(tokens, "").stream()
                                .map(Storage.Item::name)
                                .filter(key -> EntryIndex.numberAt(key, tokens.length()) < newest.fence()),
                        earlierSizes.keySet().stream()
                                .filter(number -> !index.isLoose(number))
                                .map(index::key))
                .toList());
    }

    @Override
    public void replay(Reader batches) throws IOException {
        reader.replay(newest.fence(), earlierSizes, batches);
    }

    @Override
    public long append(byte[] batch) throws IOException {
        if (closed) {
            throw new IOException(objects.describe(folder) + " is closed");
        }
        if (!fenced) {
            unsettled.begin(batch);
            LogEntry next = newest.next();
            byte[] entry = next.encode(batch);
            boolean won = claim(objects, index.key(next.number()), entry);
            if (won && objects.exists(token(folder, next))) {
                unsettled.settle();
                packIfDue();
                newest = next;
                unpacked.add(entry);
                unpackedBytes += entry.length;
                if (unpackedBytes >= PACK_BYTES && unpacked.size() < settings.batchesInAPack / 16) {
                    // Batches this large are read quickly enough as they are.
                    clearUnpacked();
                }
                return next.number();
            }
            fenced = true;
            if (won) {
                deleteIfAlone(index.key(next.number()));
            }
        }
        throw new FencedException(objects.describe(folder) + " has been taken over by another writer, or deleted");
    }

    /** A write to a log that was deleted must not leave a piece of it. */
    private void deleteIfAlone(String key) {
        try {
            if (objects.list(folder, "").stream()
                    .map(Storage.Item::name)
                    .toList()
                    .equals(List.of(key))) {
                objects.delete(List.of(key));
            }
        } catch (IOException _) {
            // The caller must hear that it is fenced.
        }
    }

    private void packIfDue() {
        if (unpacked.size() >= settings.batchesInAPack || unpackedBytes >= PACK_BYTES) {
            List<byte[]> entries = List.copyOf(unpacked);
            LogPack pack = new LogPack(newest.number() - entries.size() + 1, newest.number());
            clearUnpacked();
            settings.packer.execute(() -> {
                try {
                    if (pack.last() >= index.first()) {
                        index.pack(pack, entries);
                    }
                } catch (IOException _) {
                    // The entries stay as they are, which is only slower to read.
                }
            });
        }
    }

    private void clearUnpacked() {
        unpacked.clear();
        unpackedBytes = 0;
    }

    @Override
    public void checkHeld() throws IOException {
        if (!objects.exists(token(folder, newest))) {
            throw new FencedException(objects.describe(folder) + " has been taken over by another writer, or deleted");
        }
    }

    @Override
    public byte[] read(long position) throws IOException {
        return reader.read(position);
    }

    @Override
    public void dropBefore(long position) throws IOException {
        LogEntry last = newest;
        long first = Math.min(position, last.number());
        // After a take-over the entries are the new writer's to drop.
        if (first > droppedBefore && objects.exists(token(folder, last))) {
            index.dropBefore(first);
            droppedBefore = first;
        }
    }

    @Override
    public void close() {
        closed = true;
    }
}
