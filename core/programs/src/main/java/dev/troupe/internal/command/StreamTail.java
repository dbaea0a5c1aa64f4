package dev.troupe.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;

/** The end of a stream of any length. Safe for any thread. */
public final class StreamTail {
    private final int mostBytes;
    private final ByteArrayOutputStream kept = new ByteArrayOutputStream();
    private long addedBytes;

    public StreamTail(int mostBytes) {
        this.mostBytes = mostBytes;
    }

    public synchronized void add(byte[] bytes) {
        addedBytes += bytes.length;
        kept.writeBytes(bytes);
        if (kept.size() > 2 * mostBytes) {
            byte[] all = kept.toByteArray();
            kept.reset();
            kept.write(all, all.length - mostBytes, mostBytes);
        }
    }

    synchronized long droppedBytes() {
        return Math.max(0, addedBytes - mostBytes);
    }

    @Override
    public synchronized String toString() {
        byte[] all = kept.toByteArray();
        int from = Math.max(0, all.length - mostBytes);
        return new String(all, from, all.length - from, UTF_8);
    }
}
