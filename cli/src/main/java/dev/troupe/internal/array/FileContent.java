package dev.troupe.internal.array;

import dev.troupe.internal.cache.FileDigests;
import dev.troupe.internal.watch.FileStamps;
import java.io.File;
import java.io.IOException;

/**
 * Tells a file from another of its size and time. While it has the same inode and time of change it is the same, and is not read. As
 * {@code chmod} and {@code ln} move that time too, its digest then decides; without one it counts as changed.
 */
final class FileContent {
    /** A mark that no file fits. */
    static final String UNKNOWN = "unknown";

    private FileContent() {}

    static String markOf(File file, boolean withDigest) {
        String version = FileStamps.versionOf(file) + " ";
        try {
            return withDigest ? version + FileDigests.ofContent(file) : version;
        } catch (IOException _) {
            return version;
        }
    }

    /** Returns a mark by which a file that still has its content need not be read again. */
    static String renewed(File file, String mark) {
        if (mark.endsWith(" ") || mark.startsWith(FileStamps.versionOf(file) + " ")) {
            return mark;
        }
        String now = markOf(file, true);
        return mark.endsWith(now.substring(now.lastIndexOf(' '))) ? now : mark;
    }

    static boolean fits(File file, String mark) {
        try {
            return mark.startsWith(FileStamps.versionOf(file) + " ")
                    || (!mark.endsWith(" ") && mark.endsWith(" " + FileDigests.ofContent(file)));
        } catch (IOException _) {
            return false;
        }
    }
}
