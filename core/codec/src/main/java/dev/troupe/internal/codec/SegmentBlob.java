package dev.troupe.internal.codec;

import dev.troupe.Blob;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;

final class SegmentBlob implements Blob {
    private static final int COPY_BYTES = 8 << 20;

    /** The kernel's files state a size of 0 or of one page, whatever they hold. */
    private static final int PAGE_BYTES = 64 << 10;

    private static final int MAX_UNSTATED_BYTES = 256 << 20;

    private final MemorySegment content;

    SegmentBlob(MemorySegment content) {
        this.content = content;
    }

    static MemorySegment map(Path file, Arena arena) {
        try {
            // Opening a pipe would wait for its writer.
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            if (!attributes.isRegularFile()) {
                throw new IOException(attributes.isDirectory() ? "it is a folder" : "it is not a regular file");
            }
            try (FileChannel channel = FileChannel.open(file)) {
                long size = channel.size();
                if (size <= PAGE_BYTES) {
                    return readToEnd(channel, arena);
                }
                try {
                    return channel.map(FileChannel.MapMode.READ_ONLY, 0, size, arena);
                } catch (IOException notMappable) {
                    return readToEnd(channel, arena);
                }
            }
        } catch (NoSuchFileException e) {
            throw new UncheckedIOException("cannot read " + file + ": there is no such file", e);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read " + file + ": " + e, e);
        }
    }

    /** Not {@code readAllBytes}: it starts with one byte of an empty file, and a sysctl gives only one read. */
    private static MemorySegment readToEnd(FileChannel channel, Arena arena) throws IOException {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        ByteBuffer buffer = ByteBuffer.allocate(PAGE_BYTES);
        while (channel.read(buffer.clear()) >= 0) {
            if (content.size() + buffer.position() > MAX_UNSTATED_BYTES) {
                throw new IOException("it has over " + (MAX_UNSTATED_BYTES >> 20) + " MiB and cannot be mapped");
            }
            content.write(buffer.array(), 0, buffer.position());
        }
        return arena.allocateFrom(ValueLayout.JAVA_BYTE, content.toByteArray()).asReadOnly();
    }

    MemorySegment content() {
        return content;
    }

    @Override
    public long size() {
        return content.byteSize();
    }

    @Override
    public InputStream open() {
        return new Reading();
    }

    @Override
    public void copyTo(Path file) {
        try (FileChannel channel = FileChannel.open(
                file, StandardOpenOption.WRITE, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING)) {
            long offset = 0;
            while (offset < size()) {
                offset += channel.write(content.asSlice(offset, Math.min(COPY_BYTES, size() - offset))
                        .asByteBuffer());
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write " + file + ": " + e, e);
        }
    }

    @Override
    public String toString() {
        return "Blob of " + size() + " bytes";
    }

    private final class Reading extends InputStream {
        private long position;

        @Override
        public int read() {
            return position < size() ? Byte.toUnsignedInt(content.get(ValueLayout.JAVA_BYTE, position++)) : -1;
        }

        @Override
        public int read(byte[] target, int offset, int length) {
            Objects.checkFromIndexSize(offset, length, target.length);
            int count = Math.min(length, available());
            MemorySegment.copy(content, ValueLayout.JAVA_BYTE, position, target, offset, count);
            position += count;
            return count == 0 && length > 0 ? -1 : count;
        }

        @Override
        public long skip(long count) {
            long skipped = Math.clamp(count, 0, size() - position);
            position += skipped;
            return skipped;
        }

        @Override
        public int available() {
            return (int) Math.min(Integer.MAX_VALUE, size() - position);
        }
    }
}
