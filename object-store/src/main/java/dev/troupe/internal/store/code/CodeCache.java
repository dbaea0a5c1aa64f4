package dev.troupe.internal.store.code;

import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * A folder of jars named by their SHA-256. Several nodes share it without locks: a jar appears whole or not at all,
 * and its time of change says when it was last asked for.
 */
public final class CodeCache {
    private static final Pattern HASH = Pattern.compile("[0-9a-f]{64}");

    /** A worker opens its jars some time after the node has named them, so recent ones are never evicted. */
    private static final Duration IN_USE = Duration.ofMinutes(10);

    private final Path folder;
    private final long capacityBytes;

    public CodeCache(Path folder, long capacityBytes) {
        this.folder = folder.toAbsolutePath();
        this.capacityBytes = capacityBytes;
    }

    /** Returns the jar if it is here, and marks it as in use. */
    public Optional<Path> find(String hash) throws IOException {
        try {
            return Optional.of(Files.setLastModifiedTime(pathOf(hash), FileTime.from(Instant.now())));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    Draft draft(String hash) throws IOException {
        Path target = pathOf(hash);
        Home.create(folder);
        return new Draft(hash, target, Files.createTempFile(folder, hash, ".part"));
    }

    private Path pathOf(String hash) throws IOException {
        if (!HASH.matcher(hash).matches()) {
            throw new IOException("'" + hash + "' is not a SHA-256 in lower-case hexadecimal");
        }
        return folder.resolve(hash + ".jar");
    }

    /** Evicts the least recently used files, a dead node's drafts among them, until the folder is within its bound. */
    private synchronized void trim() throws IOException {
        record Entry(Path path, long size, Instant used) {}
        List<Entry> entries = new ArrayList<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, "*.{jar,part}")) {
            for (Path file : files) {
                try {
                    BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
                    entries.add(new Entry(
                            file,
                            attributes.size(),
                            attributes.lastModifiedTime().toInstant()));
                } catch (NoSuchFileException takenByAnotherNode) {
                    // It no longer counts.
                }
            }
        }
        entries.sort(Comparator.comparing(Entry::used));
        long bytes = entries.stream().mapToLong(Entry::size).sum();
        Instant recent = Instant.now().minus(IN_USE);
        for (Entry entry : entries) {
            if (bytes > capacityBytes && entry.used.isBefore(recent)) {
                Files.deleteIfExists(entry.path);
                bytes -= entry.size;
            }
        }
        if (bytes > capacityBytes) {
            throw full();
        }
    }

    private IOException full() {
        return new IOException("the code cache " + folder + " cannot hold more than " + capacityBytes
                + " bytes of jars that were used in the last " + IN_USE.toMinutes() + " minutes");
    }

    /** A jar on its way in. Closing it discards what has not been published. */
    final class Draft implements AutoCloseable {
        final String hash;
        private final Path target;
        private final Path path;
        private final FileChannel file;
        private final MessageDigest digest = Sha256.start();

        private Draft(String hash, Path target, Path path) throws IOException {
            this.hash = hash;
            this.target = target;
            this.path = path;
            this.file = FileChannel.open(path, StandardOpenOption.WRITE);
        }

        void append(ByteBuffer bytes) throws IOException {
            if (file.position() + bytes.remaining() > capacityBytes) {
                throw full();
            }
            digest.update(bytes.duplicate());
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
        }

        void publish() throws IOException {
            String actual = HexFormat.of().formatHex(digest.digest());
            if (!actual.equals(hash)) {
                throw new IOException("the bytes of class-path entry " + hash + " have the hash " + actual
                        + "; the file has changed or is damaged");
            }
            trim();
            // Jars are not checked again, so a power cut must not leave a name without its bytes.
            file.force(false);
            AtomicFile.rename(path, target);
        }

        @Override
        public void close() throws IOException {
            try (file) {
                Files.deleteIfExists(path);
            }
        }
    }
}
