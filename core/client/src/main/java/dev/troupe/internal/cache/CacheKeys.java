package dev.troupe.internal.cache;

import dev.troupe.internal.credentials.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Digests what a task is. Every part goes in with its length, so that two lists of parts never run together alike. */
public final class CacheKeys {
    private static final int SLICE_BYTES = 1 << 20;

    private final MessageDigest digest = Sha256.start();

    public static String of(Collection<String> texts) {
        CacheKeys key = new CacheKeys();
        texts.forEach(key::add);
        return key.finish();
    }

    public static String of(InputStream content) throws IOException {
        CacheKeys key = new CacheKeys();
        content.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), key.digest));
        return key.finish();
    }

    public CacheKeys add(String text) {
        // As chars, since UTF-8 would make all lone surrogates one.
        ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES + 2 * text.length()).putLong(2L * text.length());
        bytes.asCharBuffer().put(text);
        digest.update(bytes.array());
        return this;
    }

    public CacheKeys add(List<MemorySegment> parts) {
        long size = parts.stream().mapToLong(MemorySegment::byteSize).sum();
        digest.update(ByteBuffer.allocate(Long.BYTES).putLong(size).flip());
        // Copies, as a segment over an array of anything but bytes has no buffer.
        slicesOf(parts, SLICE_BYTES).forEach(slice -> digest.update(slice.toArray(ValueLayout.JAVA_BYTE)));
        return this;
    }

    static Stream<MemorySegment> slicesOf(List<MemorySegment> parts, int mostBytes) {
        return parts.stream()
                .flatMap(part -> LongStream.iterate(0, at -> at < part.byteSize(), at -> at + mostBytes)
                        .mapToObj(at -> part.asSlice(at, Math.min(mostBytes, part.byteSize() - at))));
    }

    public String finish() {
        return HexFormat.of().formatHex(digest.digest());
    }
}
