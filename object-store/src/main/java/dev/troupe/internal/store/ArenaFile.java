package dev.troupe.internal.store;

import dev.troupe.internal.blob.ArenaHeader;
import dev.troupe.internal.store.core.BlobLocation;
import dev.troupe.internal.store.transfer.BlobSource;
import dev.troupe.internal.wire.StoreMessage.InArena;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The node's shared memory: one sparse file, mapped for the node's life. Where other processes can open it through
 * {@code /proc}, it has no name, so the system takes it back however the node ends.
 */
final class ArenaFile implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ArenaFile.class);
    private static final Path DESCRIPTORS =
            Path.of("/proc", Long.toString(ProcessHandle.current().pid()), "fd");

    private final FileChannel file;
    private final Path path;
    private final long token;

    @SuppressWarnings("MustBeClosedChecker") // Closed with this.
    private final Arena lifetime = Arena.ofShared();

    private final MemorySegment whole;
    private long reservedBytes;

    private ArenaFile(FileChannel file, Path path, long token, long capacityBytes) throws IOException {
        this.file = file;
        this.path = path;
        this.token = token;
        PrivateFiles.writeZeros(file, 0, ArenaHeader.BYTES);
        PrivateFiles.write(file, ByteBuffer.allocate(Long.BYTES).putLong(0, token), 0);
        whole = file.map(FileChannel.MapMode.READ_WRITE, 0, ArenaHeader.BYTES + capacityBytes, lifetime);
    }

    static ArenaFile create(Path sharedMemory, Path scratch, long capacityBytes) throws IOException {
        String obstacle;
        try {
            long usable = Files.isDirectory(sharedMemory)
                    ? Files.getFileStore(sharedMemory).getUsableSpace()
                    : -1;
            if (usable < 0 || !Files.isDirectory(DESCRIPTORS)) {
                obstacle = "this system has no " + (usable < 0 ? sharedMemory : "/proc");
            } else if (usable - ArenaHeader.BYTES < capacityBytes) {
                obstacle = sharedMemory + " has only " + usable + " bytes free";
            } else {
                return createIn(sharedMemory, capacityBytes);
            }
        } catch (IOException e) {
            obstacle = e.toString();
        }
        LOG.warn(
                "The object store keeps its {} bytes in a mapped file in {}, which may be slower than shared memory: {}",
                capacityBytes,
                scratch,
                obstacle);
        try {
            return createIn(scratch, capacityBytes);
        } catch (IOException e) {
            throw new IOException(
                    "cannot set up an object store of " + capacityBytes + " bytes in " + scratch + ": " + e, e);
        }
    }

    private static ArenaFile createIn(Path folder, long capacityBytes) throws IOException {
        long token = ThreadLocalRandom.current().nextLong();
        Path name = folder.toRealPath().resolve("troupe-arena-" + HexFormat.of().toHexDigits(token));
        FileChannel file = PrivateFiles.create(name);
        try {
            return new ArenaFile(file, Files.isDirectory(DESCRIPTORS) ? unlink(name) : name, token, capacityBytes);
        } catch (IOException | RuntimeException e) {
            file.close();
            Files.deleteIfExists(name);
            throw e;
        }
    }

    /** Removes an open file's name, and returns the path of its descriptor. */
    private static Path unlink(Path name) throws IOException {
        Files.delete(name);
        try (Stream<Path> descriptors = Files.list(DESCRIPTORS)) {
            return descriptors
                    .filter(descriptor -> leadsTo(descriptor, name))
                    .findFirst()
                    .orElseThrow(() -> new IOException(DESCRIPTORS + " does not show " + name));
        }
    }

    private static boolean leadsTo(Path descriptor, Path name) {
        try {
            return Files.readSymbolicLink(descriptor).toString().startsWith(name.toString());
        } catch (IOException closedMeanwhile) {
            return false;
        }
    }

    /** Commits every page below the end of the location. Pages stay committed, and so warm, for the node's life. */
    synchronized void reserve(BlobLocation.Memory location) throws IOException {
        long capacityBytes = whole.byteSize() - ArenaHeader.BYTES;
        while (reservedBytes < Math.min(capacityBytes, location.offset() + Math.max(1, location.size()))) {
            long next = Math.min(capacityBytes, reservedBytes + PrivateFiles.STEP_BYTES);
            PrivateFiles.writeZeros(file, ArenaHeader.BYTES + reservedBytes, ArenaHeader.BYTES + next);
            reservedBytes = next;
        }
    }

    MemorySegment bytes(BlobLocation.Memory location) {
        return whole.asSlice(ArenaHeader.BYTES + location.offset(), location.size());
    }

    BlobSource.Range range(BlobLocation.Memory location) {
        return new BlobSource.Range(file, ArenaHeader.BYTES + location.offset(), location.size());
    }

    InArena access(BlobLocation.Memory location, int slot, long stamp) {
        return new InArena(path.toString(), token, ArenaHeader.BYTES + location.offset(), slot, stamp);
    }

    ArenaHeader header() {
        return new ArenaHeader(whole);
    }

    /** Gives back the pages beyond an offset. One view that outlives the node would otherwise keep them all. */
    void shrinkTo(long offset) throws IOException {
        if (file.isOpen()) {
            file.truncate(ArenaHeader.BYTES + offset);
        }
    }

    @Override
    public void close() throws IOException {
        try (file;
                lifetime) {
            if (!path.startsWith(DESCRIPTORS)) {
                Files.deleteIfExists(path);
            }
        }
    }
}
