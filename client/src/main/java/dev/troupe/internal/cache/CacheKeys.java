package dev.troupe.internal.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.codec.Encoded;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Digests what a task is. Every part goes in with its length, so that two lists of parts never run together alike. */
public final class CacheKeys {
    private static final int SLICE_BYTES = 1 << 20;

    private final MessageDigest digest;

    public CacheKeys() {
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has it", e);
        }
    }

    /** Returns the key of a function with its captures. */
    public static String of(List<String> settings, Object function, Encoded encoded) {
        CacheKeys key = new CacheKeys().add(Integer.toString(settings.size()));
        settings.forEach(key::add);
        CodeDigests.of(function).forEach(key::add);
        return key.add(encoded.parts()).finish();
    }

    public CacheKeys add(String text) {
        return add(List.of(MemorySegment.ofArray(text.getBytes(UTF_8))));
    }

    public CacheKeys add(List<MemorySegment> parts) {
        long size = parts.stream().mapToLong(MemorySegment::byteSize).sum();
        digest.update(ByteBuffer.allocate(Long.BYTES).putLong(size).flip());
        for (MemorySegment part : parts) {
            slicesOf(part).forEach(digest::update);
        }
        return this;
    }

    /** Copies, as a segment over an array of anything but bytes has no buffer. */
    private static Stream<byte[]> slicesOf(MemorySegment part) {
        return LongStream.iterate(0, offset -> offset < part.byteSize(), offset -> offset + SLICE_BYTES)
                .mapToObj(offset -> part.asSlice(offset, Math.min(SLICE_BYTES, part.byteSize() - offset))
                        .toArray(ValueLayout.JAVA_BYTE));
    }

    public String finish() {
        return HexFormat.of().formatHex(digest.digest());
    }
}
