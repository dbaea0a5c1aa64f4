package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.wire.SubmissionRequest;
import java.util.Arrays;

/** Reads a log's bytes as text that begins and ends with a whole character. */
final class LogText {
    private static final int LONGEST_CHARACTER = 4;

    interface Reader {
        SubmissionRequest.Chunk read(long offset) throws InterruptedException;
    }

    private LogText() {}

    /** A chunk ends with its file, so the next is read too for the log's tail, or for the rest of a character. */
    static ReadRoutes.Log read(long offset, boolean tail, Reader log) throws InterruptedException {
        SubmissionRequest.Chunk first = log.read(offset);
        byte[] bytes = first.bytes();
        if (tail || wholeLength(bytes) < bytes.length) {
            SubmissionRequest.Chunk next = log.read(first.offset() + bytes.length);
            if (next.offset() == first.offset() + bytes.length) {
                int more = tail ? next.bytes().length : Math.min(next.bytes().length, LONGEST_CHARACTER - 1);
                bytes = Arrays.copyOf(bytes, bytes.length + more);
                System.arraycopy(next.bytes(), 0, bytes, bytes.length - more, more);
            }
        }
        int end = wholeLength(bytes);
        int start = 0;
        while (first.offset() > 0 && start < Math.min(end, LONGEST_CHARACTER - 1) && continues(bytes[start])) {
            start++;
        }
        return new ReadRoutes.Log(
                first.offset() + start, first.offset() + end, new String(bytes, start, end - start, UTF_8));
    }

    /** Returns the length without a last character of which some bytes are missing. */
    private static int wholeLength(byte[] bytes) {
        for (int have = 1; have < LONGEST_CHARACTER && have <= bytes.length; have++) {
            byte lead = bytes[bytes.length - have];
            if (!continues(lead)) {
                int needed = Integer.numberOfLeadingZeros(~lead << 24);
                return needed > have && needed <= LONGEST_CHARACTER ? bytes.length - have : bytes.length;
            }
        }
        return bytes.length;
    }

    private static boolean continues(byte each) {
        return (each & 0xC0) == 0x80;
    }
}
