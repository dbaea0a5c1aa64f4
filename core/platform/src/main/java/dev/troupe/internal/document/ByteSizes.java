package dev.troupe.internal.document;

import dev.troupe.internal.spi.Excerpt;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Numbers of bytes, as users write them in files and options. */
public final class ByteSizes {
    private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?) ?(?:([kmgt])i?)?b?");

    private ByteSizes() {}

    /** Reads a size such as {@code 512m} or {@code 2GiB}, in powers of 1024. */
    public static long parse(String size) {
        Matcher parts = SIZE.matcher(size.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + Excerpt.of(size) + "' is not a size; write it like 512m or 2g");
        }
        int power = parts.group(2) == null ? 0 : 1 + "kmgt".indexOf(parts.group(2));
        return (long) (Double.parseDouble(parts.group(1)) * (1L << (10 * power)));
    }
}
