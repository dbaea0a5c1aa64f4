package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;

/** Passes on so many bytes, then a last line that says so, and drops the rest. */
final class CappedOutput extends OutputStream {
    private final OutputStream out;
    private final String lastLine;
    private long leftBytes;

    CappedOutput(OutputStream out, long mostBytes, String lastLine) {
        this.out = out;
        this.leftBytes = mostBytes;
        this.lastLine = lastLine;
    }

    @Override
    public void write(int value) throws IOException {
        write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
        if (leftBytes < 0) {
            return;
        }
        out.write(bytes, offset, (int) Math.min(length, leftBytes));
        leftBytes -= length;
        if (leftBytes < 0) {
            out.write(("\n" + lastLine + "\n").getBytes(UTF_8));
        }
    }

    @Override
    public void flush() throws IOException {
        out.flush();
    }
}
