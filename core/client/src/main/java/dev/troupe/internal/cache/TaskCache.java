package dev.troupe.internal.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A folder of results, one file for each entry, which any number of drivers may share. A file is the magic number, the
 * format, the number of parts, the size of each, their bytes, and a CRC-32C of all that. The parts are the results, and
 * then the description of their key. Format 1 had none, and its keys left out too much: its entries only age out.
 */
public final class TaskCache {
    /** Goes up whenever an older release could misread an entry, or the values in it. */
    static final int FORMAT = 2;

    private static final int MAGIC = 0x54525043;
    private static final int HEADER_BYTES = 3 * Integer.BYTES;
    private static final int SLICE_BYTES = 8 << 20;
    private static final ValueLayout.OfInt INT = ValueLayout.JAVA_INT_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);
    private static final ValueLayout.OfLong LONG = ValueLayout.JAVA_LONG_UNALIGNED.withOrder(ByteOrder.BIG_ENDIAN);

    /** Small entries count as a block of the disk, which also bounds their number. */
    private static final long LEAST_ENTRY_BYTES = 4096;

    private static final Duration DRAFT_IS_ABANDONED = Duration.ofHours(1);

    private static final Pattern ENTRY = Pattern.compile("[0-9a-f]{64}");
    private static final int MOST_INDEXED = 200_000;

    /** The name of the entry that was last used for each call, which explains a miss, and lists the files that a command uses. */
    private final Map<String, String> latest = new ConcurrentHashMap<>();

    /** The folder's time of change when it was last listed, and when it may be listed again. Only lookups use them. */
    private @Nullable FileTime listedAt;

    private long nextListingNanos = System.nanoTime();

    private final Path folder;
    private final long limitBytes;

    /** What the folder held at the last count, plus what this driver has written since; negative before the first. */
    private long usedBytes = -1;

    public TaskCache(Path folder, long limitBytes) {
        this.folder = folder;
        this.limitBytes = limitBytes;
    }

    /**
     * Maps an entry's results for as long as the arena is open, or returns none if there is no such entry.
     *
     * @throws IOException if it is damaged, and has been removed, or is from a newer release, and has been left
     */
    public List<MemorySegment> read(String entry, Arena arena) throws IOException {
        List<MemorySegment> parts = partsOf(entry, arena);
        if (parts.isEmpty()) {
            return parts;
        }
        var _ = folder.resolve(entry).toFile().setLastModified(System.currentTimeMillis());
        note(entry);
        return parts.subList(0, parts.size() - 1);
    }

    /**
     * Returns the call under which a command's entries are kept. Its env options belong to it as its arguments do: in a sweep over
     * one of them, each command has files of its own, and only those of a call's last entry are tried.
     */
    public static String callOfCommand(String call, String settings) {
        return CacheKeys.of(List.of(call, TaskKey.read(settings).getOrDefault("its env options", "")));
    }

    /** Returns the description in the entry that was last used for the same call as this one, if there is one. */
    public Optional<String> describeNearest(String entry) {
        if (!latest.containsKey(callOf(entry))) {
            index();
        }
        String nearest = latest.get(callOf(entry));
        if (nearest == null) {
            return Optional.empty();
        }
        // Only the end is read, and not checked, as the results may be large.
        try (Arena arena = Arena.ofConfined();
                FileChannel channel = FileChannel.open(folder.resolve(nearest))) {
            MemorySegment whole = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
            if (whole.get(INT, Integer.BYTES) != FORMAT) {
                return Optional.empty();
            }
            long size = whole.get(LONG, HEADER_BYTES + (whole.get(INT, 2L * Integer.BYTES) - 1L) * Long.BYTES);
            MemorySegment text = whole.asSlice(whole.byteSize() - Integer.BYTES - size, size);
            return Optional.of(new String(text.toArray(ValueLayout.JAVA_BYTE), UTF_8));
        } catch (IOException | IndexOutOfBoundsException goneOrDamaged) {
            return Optional.empty();
        }
    }

    private static String callOf(String entry) {
        return entry.substring(0, TaskKey.CALL_DIGITS);
    }

    private void note(String entry) {
        if (latest.size() < MOST_INDEXED || latest.containsKey(callOf(entry))) {
            latest.put(callOf(entry), entry);
        }
    }

    /** Lists the folder if it has changed, as by another driver, but for no more than a twentieth of the time. */
    private void index() {
        long startNanos = System.nanoTime();
        try {
            FileTime changed = Files.getLastModifiedTime(folder);
            if (changed.equals(listedAt) || startNanos - nextListingNanos < 0) {
                return;
            }
            listedAt = changed;
        } catch (IOException _) {
            return;
        }
        record Used(String entry, long atMs) {}
        Map<String, String> found = new HashMap<>();
        Stream.ofNullable(folder.toFile().list((_, name) -> ENTRY.matcher(name).matches()))
                .flatMap(Stream::of)
                .map(name -> new Used(name, folder.resolve(name).toFile().lastModified()))
                .sorted(Comparator.comparingLong(Used::atMs).reversed())
                .limit(MOST_INDEXED)
                .forEach(used -> found.putIfAbsent(callOf(used.entry()), used.entry()));
        found.values().forEach(this::note);
        nextListingNanos = System.nanoTime() + 20 * (System.nanoTime() - startNanos);
    }

    private List<MemorySegment> partsOf(String entry, Arena arena) throws IOException {
        Path file = folder.resolve(entry);
        MemorySegment whole;
        try (FileChannel channel = FileChannel.open(file)) {
            whole = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
        } catch (NoSuchFileException e) {
            return List.of();
        }
        if (isNewer(whole)) {
            throw new IOException(
                    file + " has format " + whole.get(INT, Integer.BYTES) + ", from a newer release of Troupe");
        }
        long end = whole.byteSize() - Integer.BYTES;
        if (end < HEADER_BYTES || checksum(List.of(whole.asSlice(0, end))) != whole.get(INT, end)) {
            Files.deleteIfExists(file);
            throw new IOException(file + " was damaged");
        }
        if (whole.get(INT, Integer.BYTES) < FORMAT) {
            return List.of();
        }
        int count = whole.get(INT, 2L * Integer.BYTES);
        List<MemorySegment> results = new ArrayList<>();
        for (long offset = HEADER_BYTES + (long) count * Long.BYTES;
                results.size() < count;
                offset += results.getLast().byteSize()) {
            results.add(whole.asSlice(offset, whole.get(LONG, HEADER_BYTES + (long) results.size() * Long.BYTES)));
        }
        return results;
    }

    private static boolean isNewer(MemorySegment start) {
        return start.byteSize() >= 2 * Integer.BYTES
                && start.get(INT, 0) == MAGIC
                && start.get(INT, Integer.BYTES) > FORMAT;
    }

    /** Writes an entry whole or not at all, and forces it to the disk. The least recently used make room for it. */
    public void write(String entry, List<MemorySegment> values, String description) throws IOException {
        List<MemorySegment> results = new ArrayList<>(values);
        results.add(MemorySegment.ofArray(description.getBytes(UTF_8)));
        ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES + results.size() * Long.BYTES);
        header.putInt(MAGIC).putInt(FORMAT).putInt(results.size());
        results.forEach(result -> header.putLong(result.byteSize()));
        List<MemorySegment> parts = new ArrayList<>(List.of(MemorySegment.ofArray(header.array())));
        parts.addAll(results);
        long size = Integer.BYTES
                + parts.stream().mapToLong(MemorySegment::byteSize).sum();
        if (size > limitBytes) {
            throw new IOException("its " + size + " bytes are more than the cache's limit of " + limitBytes);
        }
        Path file = Home.create(folder).resolve(entry);
        if (Files.exists(file)) {
            return;
        }
        parts.add(MemorySegment.ofArray(
                ByteBuffer.allocate(Integer.BYTES).putInt(checksum(parts)).array()));
        makeRoom(Math.max(size, LEAST_ENTRY_BYTES));
        AtomicFile.replace(file, Files.createTempFile(folder, entry, ".draft"), true, out -> {
            for (ByteBuffer slice : slicesOf(parts)) {
                while (slice.hasRemaining()) {
                    out.getChannel().write(slice);
                }
            }
        });
        note(entry);
    }

    /** Evicts down to nine tenths of the limit, so that a full cache is not listed again for every entry. */
    private synchronized void makeRoom(long bytes) throws IOException {
        if (usedBytes < 0 || usedBytes + bytes > limitBytes) {
            record Stored(File file, long usedMs, long bytes) {}
            List<Stored> oldestFirst;
            try (Stream<Path> files = Files.list(folder)) {
                oldestFirst = files.map(Path::toFile)
                        .filter(TaskCache::isEntryAfterTidying)
                        .map(file -> new Stored(file, file.lastModified(), Math.max(file.length(), LEAST_ENTRY_BYTES)))
                        .sorted(Comparator.comparingLong(Stored::usedMs))
                        .toList();
            }
            usedBytes = oldestFirst.stream().mapToLong(Stored::bytes).sum();
            long goal = usedBytes + bytes > limitBytes ? limitBytes / 10 * 9 : limitBytes;
            for (Iterator<Stored> each = oldestFirst.iterator(); usedBytes + bytes > goal && each.hasNext(); ) {
                Stored victim = each.next();
                Files.deleteIfExists(victim.file.toPath());
                usedBytes -= victim.bytes;
            }
        }
        usedBytes += bytes;
    }

    /** Removes the draft of a driver that was killed. Files that are not ours are neither counted nor touched. */
    private static boolean isEntryAfterTidying(File file) {
        if (file.getName().matches("[0-9a-f]{64}\\d+\\.draft")
                && System.currentTimeMillis() - file.lastModified() > DRAFT_IS_ABANDONED.toMillis()) {
            var _ = file.delete();
        }
        return ENTRY.matcher(file.getName()).matches();
    }

    private static int checksum(List<MemorySegment> parts) {
        CRC32C checksum = new CRC32C();
        slicesOf(parts).forEach(checksum::update);
        return (int) checksum.getValue();
    }

    private static List<ByteBuffer> slicesOf(List<MemorySegment> parts) {
        return CacheKeys.slicesOf(parts, SLICE_BYTES)
                .map(MemorySegment::asByteBuffer)
                .toList();
    }
}
