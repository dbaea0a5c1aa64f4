package dev.troupe.internal.store;

import static dev.troupe.internal.store.PrivateFiles.STEP_BYTES;

import dev.troupe.internal.store.core.BlobLocation;
import dev.troupe.internal.store.transfer.TransferClient;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;

/** Moves bytes into, out of and between the arena and spill files. Every method may block. */
final class BlobStorage implements AutoCloseable {
    private static final String SPILL_PREFIX = "spill-";

    /** A spill file does not hold what was written to it. */
    static final class CorruptException extends IOException {
        private static final long serialVersionUID = 1;

        CorruptException(Path file, String how) {
            super("spill file " + file + " " + how);
        }
    }

    private interface Stepper {
        void step(ByteBuffer bytes, long offset) throws IOException;
    }

    private final ArenaFile arena;
    private final Path folder;
    private final long keepFreeBytes;

    BlobStorage(ArenaFile arena, Path folder, long keepFreeBytes) {
        this.keepFreeBytes = keepFreeBytes;
        this.arena = arena;
        this.folder = folder.toAbsolutePath();
    }

    ArenaFile arena() {
        return arena;
    }

    Path fileOf(long copy) {
        return folder.resolve(SPILL_PREFIX + copy);
    }

    void reserve(BlobLocation location) throws IOException {
        switch (location) {
            case BlobLocation.Memory memory -> arena.reserve(memory);
            case BlobLocation.Disk(long copy, long size) -> {
                try (FileChannel file = create(copy, size)) {
                    PrivateFiles.writeZeros(file, 0, size);
                }
            }
        }
    }

    /** Other pods share the disk, so what was free when the quota was set may have gone. */
    private FileChannel create(long copy, long size) throws IOException {
        if (keepFreeBytes > 0 && folder.toFile().getUsableSpace() - size < keepFreeBytes) {
            throw new IOException("the disk of " + folder + " must keep " + (keepFreeBytes >> 20)
                    + " MiB free, or its pods would be evicted");
        }
        return PrivateFiles.create(fileOf(copy));
    }

    int spill(long copy, BlobLocation.Memory from) throws IOException {
        try (FileChannel file = create(copy, from.size())) {
            return checksummed(from, (bytes, offset) -> PrivateFiles.write(file, bytes, offset));
        }
    }

    /** Reads a copy's file, into the location if that is in memory, and returns its checksum. */
    int load(long copy, BlobLocation into) throws IOException {
        try (FileChannel file = FileChannel.open(fileOf(copy))) {
            return checksummed(into, (bytes, offset) -> PrivateFiles.read(file, bytes, offset));
        } catch (NoSuchFileException e) {
            throw new CorruptException(fileOf(copy), "is missing");
        } catch (EOFException e) {
            throw new CorruptException(fileOf(copy), "has been cut short");
        }
    }

    void verify(long copy, BlobLocation into, int checksum) throws IOException {
        if (load(copy, into) != checksum) {
            throw new CorruptException(fileOf(copy), "fails its checksum");
        }
    }

    /** Fills the location from another node, and returns the checksum if it is a file. */
    int receive(BlobLocation into, TransferClient.Inflow inflow) throws IOException {
        if (into instanceof BlobLocation.Disk disk) {
            try (FileChannel file = FileChannel.open(fileOf(disk.copy()), StandardOpenOption.WRITE)) {
                return checksummed(into, (bytes, offset) -> {
                    inflow.fill(bytes);
                    PrivateFiles.write(file, bytes.flip(), offset);
                });
            }
        }
        inSteps(into, (bytes, _) -> inflow.fill(bytes));
        return 0;
    }

    void write(BlobLocation location, long offset, byte[] chunk) throws IOException {
        switch (location) {
            case BlobLocation.Memory memory ->
                arena.bytes(memory).asSlice(offset).copyFrom(MemorySegment.ofArray(chunk));
            case BlobLocation.Disk disk -> {
                try (FileChannel file = FileChannel.open(fileOf(disk.copy()), StandardOpenOption.WRITE)) {
                    PrivateFiles.write(file, ByteBuffer.wrap(chunk), offset);
                }
            }
        }
    }

    byte[] read(BlobLocation location, long offset, int length) throws IOException {
        return switch (location) {
            case BlobLocation.Memory memory ->
                arena.bytes(memory).asSlice(offset, length).toArray(ValueLayout.JAVA_BYTE);
            case BlobLocation.Disk disk -> {
                try (FileChannel file = FileChannel.open(fileOf(disk.copy()))) {
                    byte[] chunk = new byte[length];
                    PrivateFiles.read(file, ByteBuffer.wrap(chunk), offset);
                    yield chunk;
                }
            }
        };
    }

    private int checksummed(BlobLocation location, Stepper stepper) throws IOException {
        CRC32C checksum = new CRC32C();
        inSteps(location, (bytes, offset) -> {
            stepper.step(bytes, offset);
            checksum.update(bytes.rewind());
        });
        return (int) checksum.getValue();
    }

    /** Hands over the location's own bytes if it is in memory, and otherwise one buffer again and again. */
    private void inSteps(BlobLocation location, Stepper stepper) throws IOException {
        try (Arena scratch = Arena.ofConfined()) {
            MemorySegment bytes = location instanceof BlobLocation.Memory memory
                    ? arena.bytes(memory)
                    : scratch.allocate(Math.min(location.size(), STEP_BYTES));
            for (long offset = 0; offset < location.size(); offset += STEP_BYTES) {
                long length = Math.min(STEP_BYTES, location.size() - offset);
                stepper.step(
                        bytes.asSlice(location instanceof BlobLocation.Memory ? offset : 0, length)
                                .asByteBuffer(),
                        offset);
            }
        }
    }

    @Override
    public void close() throws IOException {
        try (arena;
                DirectoryStream<Path> files = Files.newDirectoryStream(folder, SPILL_PREFIX + "*")) {
            for (Path file : files) {
                Files.deleteIfExists(file);
            }
        } catch (NoSuchFileException folderHasGone) {
            // So have the files.
        }
    }
}
