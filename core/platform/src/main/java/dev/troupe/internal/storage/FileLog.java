package dev.troupe.internal.storage;

import dev.troupe.internal.storage.LogSegment.Seal;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * A fenced log in numbered files. It takes no lock, so a writer that is only paused holds up nobody.
 *
 * <p>Each file has one writer, who won its number by creating it, and who acknowledges a batch only if the file's <i>token</i>
 * is still there after the sync. A taker creates the next file, deletes the last one's token, and only then reads how far that
 * goes, so it sees all that was acknowledged. It writes the answer in its own file as the <i>seal</i>, and whatever the old writer
 * adds later does not count. A file without a seal holds nothing, and the next taker looks past it.
 *
 * <p>The fence is a file that goes, and not one that appears, because NFS caches that a name is absent but checks at each open
 * that a file is still there.
 */
public final class FileLog implements FencedLog {
    private static final int MOST_RACES = 100;

    /** A write into blocks that the file has already needs no sync of its metadata. That pays for small batches only. */
    private static final int LARGEST_PADDED = 32 << 10;

    private static final int MOST_PADDING = 256 << 10;

    private final LogFiles files;
    private final RandomGenerator random;
    private final int segmentBytes;
    private final SegmentChain chain;
    private final long firstOwn;
    private final UnsettledAppend unsettled = new UnsettledAppend();

    private volatile LogSegment segment;
    private volatile boolean closed;
    private volatile LogFiles.@Nullable Handle file;
    private long end = LogSegment.FIRST_BATCH;
    private long allocated;
    private boolean fenced;

    /** The next file, from when its token is made until it is sealed. A token is never made twice. */
    private @Nullable LogSegment rollingTo;

    private FileLog(LogFiles files, RandomGenerator random, int segmentBytes, LogSegment segment) {
        this.files = files;
        this.random = random;
        this.segmentBytes = segmentBytes;
        this.segment = segment;
        chain = new SegmentChain(files);
        firstOwn = segment.number();
    }

    /** Does {@link Storage#takeOver}, for a log whose files roll over at about {@code segmentBytes}. */
    public static FencedLog takeOver(LogFiles files, long epoch, RandomGenerator random, int segmentBytes)
            throws IOException {
        for (int race = 0; race < MOST_RACES; race++) {
            long newest = SegmentChain.highest(files.list(), ".log");
            LogSegment last = newest < 0 ? null : header(files, newest);
            if (newest >= 0 && last == null) {
                continue;
            }
            long lastEpoch = last == null ? -1 : last.epoch();
            if (epoch != NEXT_EPOCH && epoch < lastEpoch) {
                throw new FencedException(
                        files.describe("") + " has a writer of epoch " + lastEpoch + ", and this is of " + epoch);
            }
            LogSegment own = new LogSegment(
                    newest + 1,
                    epoch == NEXT_EPOCH ? lastEpoch + 1 : epoch,
                    random.nextLong(),
                    last == null ? 0 : last.id());
            files.touch(own.token());
            FileLog log = new FileLog(files, random, segmentBytes, own);
            if (log.claim(own) && log.sealPredecessors()) {
                return log;
            }
            files.delete(own.token());
        }
        throw new IOException(files.describe("") + " cannot be opened, as others keep taking it over");
    }

    private static @Nullable LogSegment header(LogFiles files, long number) throws IOException {
        String name = LogSegment.name(number, ".log");
        try (LogFiles.Handle file = files.open(name, false)) {
            return LogSegment.read(file, number, files.describe(name));
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    /** The header says who won, as a creation that is repeated, by us or by NFS, finds its own file in the way. */
    private boolean claim(LogSegment next) throws IOException {
        files.createIfAbsent(next.name(), next.header());
        return next.equals(header(files, next.number()));
    }

    /** Returns false if others have gone on meanwhile, so that our number may be one that they had used and dropped. */
    private boolean sealPredecessors() throws IOException {
        Seal seal = fencePredecessors();
        List<String> names = files.list();
        if (SegmentChain.highest(names, ".log") != firstOwn) {
            return false;
        }
        if (seal == null) {
            throw new DamagedException(
                    files.describe("") + " is damaged: a file before " + segment.name() + " is missing");
        }
        writeSeal(segment, seal);
        chain.load(seal, SegmentChain.highest(names, SegmentChain.FIRST));
        for (String name : names) {
            if (SegmentChain.numberOf(name) < firstOwn && (name.endsWith(".writer") || name.endsWith(".draft"))) {
                files.delete(name);
            }
        }
        return true;
    }

    /** Fences each writer back to the last that sealed its file, and returns where that ends. Null means that a file is gone. */
    private @Nullable Seal fencePredecessors() throws IOException {
        for (LogSegment later = segment; later.number() > 0; ) {
            LogSegment earlier = header(files, later.number() - 1);
            if (earlier == null || earlier.id() != later.previousId()) {
                return null;
            }
            files.delete(earlier.token());
            try (LogFiles.Handle open = files.open(earlier.name(), true)) {
                long fixed = fixEnd(earlier, open);
                if (fixed > LogSegment.HEADER_BYTES) {
                    return new Seal(earlier.number(), earlier.id(), fixed);
                }
            } catch (NoSuchFileException _) {
                return null;
            }
            later = earlier;
        }
        return Seal.NOTHING;
    }

    private long fixEnd(LogSegment earlier, LogFiles.Handle open) throws IOException {
        LogSegment.Frames frames = earlier.new Frames(open, open.size(), true);
        long offset = LogSegment.HEADER_BYTES;
        byte[] last = null;
        for (byte[] next = frames.at(offset); next != null; next = frames.at(offset)) {
            offset += LogSegment.FRAME_BYTES + next.length;
            last = next;
        }
        // A writer has one frame under way at most, so a whole one further on shows that this is no torn write.
        if (frames.anyAfter(offset)) {
            throw new DamagedException(files.describe(earlier.name()) + " is damaged at byte " + offset);
        }
        if (last != null) {
            // Its writer may not have synced it, and a sync of ours would not cover what another machine wrote.
            long start = offset - LogSegment.FRAME_BYTES - last.length;
            open.write(start, earlier.frame(start, last, 0));
        }
        return offset;
    }

    private void writeSeal(LogSegment own, Seal seal) throws IOException {
        try (LogFiles.Handle open = openOwn(own)) {
            open.write(LogSegment.HEADER_BYTES, own.frame(LogSegment.HEADER_BYTES, seal.bytes(), 0));
        }
        requireToken(own);
    }

    /** The token shows that the name has not passed to another's file. */
    private LogFiles.Handle openOwn(LogSegment own) throws IOException {
        LogFiles.Handle open;
        try {
            open = files.open(own.name(), true);
        } catch (NoSuchFileException _) {
            throw fenced();
        }
        try {
            requireToken(own);
            return open;
        } catch (IOException e) {
            open.close();
            throw e;
        }
    }

    private void requireToken(LogSegment own) throws IOException {
        if (!files.stillExists(own.token())) {
            throw fenced();
        }
    }

    private FencedException fenced() {
        fenced = true;
        return new FencedException(files.describe("") + " has been taken over by another writer, or deleted");
    }

    @Override
    public void replay(Reader reader) throws IOException {
        chain.replay(firstOwn, reader);
    }

    @Override
    public long append(byte[] batch) throws IOException {
        if (fenced) {
            throw fenced();
        }
        if (closed) {
            throw new IOException(files.describe("") + " is closed");
        }
        unsettled.begin(batch);
        try {
            if (end >= segmentBytes) {
                roll();
            }
            long position = write(batch);
            unsettled.settle();
            return position;
        } catch (IOException e) {
            // An interrupt closes the file, and after other errors it may be stale.
            closeFile();
            throw e;
        } finally {
            if (closed) {
                closeFile();
            }
        }
    }

    /** A repeat puts the same bytes in the same place, so it can harm nothing that a taker has counted. */
    private long write(byte[] batch) throws IOException {
        LogFiles.Handle open = file;
        if (open == null) {
            open = openOwn(segment);
            file = open;
        }
        long next = end + LogSegment.FRAME_BYTES + batch.length;
        int padding = next > allocated && batch.length <= LARGEST_PADDED
                ? Math.clamp(Math.min(next, segmentBytes - next), 0, MOST_PADDING)
                : 0;
        open.write(end, segment.frame(end, batch, padding));
        requireToken(segment);
        long position = SegmentChain.position(segment.number(), end);
        allocated = Math.max(allocated, next + padding);
        end = next;
        chain.add(segment, end);
        return position;
    }

    private void roll() throws IOException {
        LogSegment next = rollingTo;
        if (next == null) {
            next = new LogSegment(segment.number() + 1, segment.epoch(), random.nextLong(), segment.id());
            files.touch(next.token());
            rollingTo = next;
        }
        if (!claim(next)) {
            throw fenced();
        }
        // Without it, the number may be one that a later writer has used and dropped.
        requireToken(segment);
        writeSeal(next, new Seal(segment.number(), segment.id(), end));
        String spent = segment.token();
        closeFile();
        segment = next;
        rollingTo = null;
        end = LogSegment.FIRST_BATCH;
        allocated = 0;
        files.delete(spent);
    }

    @Override
    public void checkHeld() throws IOException {
        LogSegment checked;
        do {
            checked = segment;
            if (files.stillExists(checked.token())) {
                return;
            }
            // Our own appends may have moved on to the next file.
        } while (!checked.equals(segment));
        throw new FencedException(files.describe("") + " has been taken over by another writer, or deleted");
    }

    @Override
    public byte[] read(long position) throws IOException {
        return chain.read(position);
    }

    @Override
    public void dropBefore(long position) throws IOException {
        LogSegment current = segment;
        long first = Math.min(position >> 32, current.number());
        // After a take-over the files are the new writer's to drop.
        if (chain.hasBefore(first) && files.stillExists(current.token())) {
            chain.dropBefore(first);
        }
    }

    @Override
    public void close() {
        closed = true;
        closeFile();
    }

    private void closeFile() {
        try (LogFiles.Handle _ = file) {
            file = null;
        } catch (IOException _) {
            // Every write that counts has been synced.
        }
    }
}
