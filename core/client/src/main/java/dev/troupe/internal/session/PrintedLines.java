package dev.troupe.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElseGet;

import dev.troupe.internal.wire.FromProcess;
import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What some work has printed since its last newline. Its job gets whole lines, marked with the work. */
public final class PrintedLines {
    private static final int LONGEST_LINE = 32 * 1024;

    private final @Nullable ByteArrayOutputStream[] streams = new ByteArrayOutputStream[2];
    private volatile boolean used;
    private volatile @Nullable Consumer<byte[]> listener;

    void copyTo(Consumer<byte[]> listener) {
        this.listener = listener;
    }

    /** The work is null for threads that belong to none. */
    public void write(
            Session session, @Nullable WorkContext work, boolean error, byte[] bytes, int offset, int length) {
        ByteArrayOutputStream line = lineOf(error);
        int end = offset + length;
        Consumer<byte[]> copy = listener;
        if (copy != null) {
            copy.accept(Arrays.copyOfRange(bytes, offset, end));
        }
        for (int from = offset; from < end; ) {
            int limit = Math.min(end, from + LONGEST_LINE);
            int cut = limit;
            while (cut > from && bytes[cut - 1] != '\n') {
                cut--;
            }
            boolean whole = cut > from;
            line.write(bytes, from, (whole ? cut : limit) - from);
            from = whole ? cut : limit;
            if (whole || line.size() >= LONGEST_LINE) {
                send(session, work, error, line);
            }
        }
    }

    private synchronized ByteArrayOutputStream lineOf(boolean error) {
        used = true;
        ByteArrayOutputStream line = requireNonNullElseGet(streams[error ? 1 : 0], ByteArrayOutputStream::new);
        streams[error ? 1 : 0] = line;
        return line;
    }

    /** Sends what has no newline, as the work has ended. */
    public void flush(WorkContext work) {
        if (used) {
            send(work.session(), work, false, lineOf(false));
            send(work.session(), work, true, lineOf(true));
        }
    }

    private static void send(Session session, @Nullable WorkContext work, boolean error, ByteArrayOutputStream line) {
        String text = line.toString(UTF_8);
        line.reset();
        if (!text.isEmpty()) {
            session.throttle();
            session.locked(() -> session.send(new FromProcess.Printed(
                    work == null ? null : work.asCaller().work(), error, text)));
        }
    }
}
