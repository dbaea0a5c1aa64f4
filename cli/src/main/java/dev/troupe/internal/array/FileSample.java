package dev.troupe.internal.array;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * Tells a file from another of its size and time, by a checksum of its two ends.
 *
 * <p>Its time of change cannot do so, as {@code chmod} and {@code ln} move that too. It only says when the file need not be read again.
 */
final class FileSample {
    private static final int BYTES_OF_AN_END = 16 << 10;

    private FileSample() {}

    /** Returns nothing if it is not a file that can be read. */
    static Optional<String> of(File file) {
        try {
            return file.isFile() ? Optional.of(changeOf(file) + checksumOf(file)) : Optional.empty();
        } catch (IOException _) {
            return Optional.empty();
        }
    }

    /** One that cannot be read is not known to differ. */
    static boolean fits(File file, String sample) {
        try {
            return !file.isFile() || sample.startsWith(changeOf(file)) || sample.endsWith(" " + checksumOf(file));
        } catch (IOException _) {
            return true;
        }
    }

    private static String changeOf(File file) throws IOException {
        var status = Files.readAttributes(file.toPath(), "unix:ctime,ino");
        return status.get("ino") + " " + status.get("ctime") + " ";
    }

    private static String checksumOf(File file) throws IOException {
        try (RandomAccessFile content = new RandomAccessFile(file, "r")) {
            long size = content.length();
            byte[] end = new byte[(int) Math.min(size, BYTES_OF_AN_END)];
            CRC32C sum = new CRC32C();
            content.readFully(end);
            sum.update(end);
            if (size > end.length) {
                content.seek(size - end.length);
                content.readFully(end);
                sum.update(end);
            }
            return Long.toHexString(sum.getValue());
        }
    }
}
