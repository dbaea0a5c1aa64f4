package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.SubmissionRequest;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A log in a few files, each named for the offset of its first byte. One process appends, and any may read. */
record RotatingLog(Path folder, long segmentBytes) {
    private static final int SEGMENTS_KEPT = 4;

    RotatingLog(Path folder) {
        this(folder, 8 << 20);
    }

    final class Appender implements AutoCloseable {
        private long size;
        private @Nullable OutputStream segment;

        synchronized void append(byte[] bytes) throws IOException {
            try {
                write(bytes);
            } catch (IOException e) {
                // Some of them may have been written.
                size = end();
                throw e;
            }
        }

        private void write(byte[] bytes) throws IOException {
            for (int from = 0, count; from < bytes.length; from += count, size += count) {
                if (segment == null || size % segmentBytes == 0) {
                    rotate();
                }
                count = (int) Math.min(bytes.length - from, segmentBytes - size % segmentBytes);
                requireNonNull(segment).write(bytes, from, count);
            }
        }

        private void rotate() throws IOException {
            close();
            Files.createDirectories(folder);
            Files.deleteIfExists(fileAt(size - SEGMENTS_KEPT * segmentBytes));
            segment = new FileOutputStream(fileAt(size).toFile());
        }

        @Override
        public synchronized void close() throws IOException {
            if (segment != null) {
                segment.close();
            }
        }
    }

    Appender appender() {
        return new Appender();
    }

    private Path fileAt(long offset) {
        return folder.resolve("%020d.log".formatted(offset));
    }

    /** Returns the next bytes that are still kept, which are none at the end. */
    SubmissionRequest.Chunk read(long offset) throws IOException {
        while (true) {
            TreeSet<Long> starts = starts();
            long from = starts.isEmpty() ? offset : Math.max(offset, starts.first());
            Long start = starts.floor(from);
            if (start == null) {
                return new SubmissionRequest.Chunk(from, new byte[0]);
            }
            try {
                return new SubmissionRequest.Chunk(from, JobFiles.read(fileAt(start), from - start));
            } catch (NoSuchFileException e) {
                // It has just been rotated away.
            }
        }
    }

    long end() {
        TreeSet<Long> starts = starts();
        return starts.isEmpty()
                ? 0
                : starts.last() + fileAt(starts.last()).toFile().length();
    }

    private TreeSet<Long> starts() {
        return Stream.ofNullable(folder.toFile().list())
                .flatMap(Stream::of)
                .filter(name -> name.matches("0\\d{19}\\.log"))
                .map(name -> Long.valueOf(name.substring(0, 20)))
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
