package dev.troupe.internal.command;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How two digests of a file or a folder compare. One of something that is too large to read at each look has parts. */
public enum Likeness {
    SAME,
    /** The sizes and times are the same, and an inode or a time of change is not. So it is after {@code cp -p}, and after {@code chmod}. */
    DOUBTFUL,
    DIFFERENT;

    private static final String BETWEEN = "#";

    /** @param content a digest, or empty if it was not read */
    static String digestOf(String sizeAndTime, String content, String version) {
        return String.join(BETWEEN, sizeAndTime, content, version);
    }

    public static Likeness of(@Nullable String before, @Nullable String now) {
        if (Objects.equals(before, now)) {
            return SAME;
        } else if (before == null || now == null) {
            return DIFFERENT;
        }
        String[] one = before.split(BETWEEN, -1);
        String[] other = now.split(BETWEEN, -1);
        if (!one[0].equals(other[0])) {
            return DIFFERENT;
        } else if (one.length < 3 || other.length < 3) {
            // An older record has only the size and time.
            return DOUBTFUL;
        } else if (!one[1].isEmpty() && !other[1].isEmpty()) {
            return one[1].equals(other[1]) ? SAME : DIFFERENT;
        }
        return one[2].equals(other[2]) ? SAME : DOUBTFUL;
    }
}
