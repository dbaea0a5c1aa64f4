package dev.troupe.internal.tune.view;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes values short and harmless enough for people to read. */
final class DisplayText {
    private static final int DIGITS = 5;

    /** What lies beyond is the error of arithmetic. */
    private static final int MOST_DIGITS = 12;

    private static final String CUT = "...";

    /** The first and last code point of each block that a terminal draws two columns wide. */
    private static final int[] WIDE = {
        0x1100, 0x115F, 0x2E80, 0xA4CF, 0xAC00, 0xD7A3, 0xF900, 0xFAFF, 0xFE30, 0xFE6F, 0xFF00, 0xFF60, 0xFFE0, 0xFFE6,
        0x20000, 0x3FFFD
    };

    private DisplayText() {}

    /** Returns an error's first line. If that only announces a program's output, the last line of the output follows. */
    static String gist(@Nullable String error) {
        List<String> lines = error == null ? List.of() : error.strip().lines().toList();
        if (lines.isEmpty()) {
            return "";
        }
        String first = lines.getFirst();
        return lines.size() > 1 && first.endsWith(" ends:")
                ? first + " " + lines.getLast().strip()
                : first;
    }

    /** Spells out whatever would move the cursor, start an escape sequence or turn the text's direction. */
    static String printable(String text) {
        StringBuilder safe = new StringBuilder(text.length());
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c == '\n' || c == '\r' || c == '\t') {
                safe.append('\\').append("nrt".charAt("\n\r\t".indexOf(c)));
            } else if (Character.isISOControl(c) || (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069)) {
                safe.append("\\u").append(HexFormat.of().toHexDigits(c));
            } else {
                safe.append(c);
            }
        }
        return safe.toString();
    }

    /** Returns a metric or a parameter; a fraction keeps five digits, or as many as keep a small one from looking whole. */
    static String value(Object value) {
        if (!(value instanceof Double real) || !Double.isFinite(real)) {
            return FileFormats.text(value);
        }
        BigDecimal rounded = round(real, DIGITS);
        for (int digits = DIGITS + 1; digits <= MOST_DIGITS && Math.abs(real) < 1e4 && rounded.scale() <= 0; digits++) {
            rounded = round(real, digits);
        }
        int exponent = rounded.precision() - rounded.scale() - 1;
        if (exponent < -4 || exponent > 8) {
            return rounded.movePointLeft(exponent).stripTrailingZeros().toPlainString() + "e" + exponent;
        }
        return exponent > 4 ? Long.toString(Math.round(real)) : rounded.toPlainString();
    }

    private static BigDecimal round(double real, int digits) {
        return BigDecimal.valueOf(real).round(new MathContext(digits)).stripTrailingZeros();
    }

    static String duration(long ms) {
        long seconds = ms / 1000;
        if (seconds < 60) {
            return seconds + "." + ms % 1000 / 100 + "s";
        }
        return seconds < 3600
                ? seconds / 60 + "m " + seconds % 60 + "s"
                : seconds / 3600 + "h " + seconds / 60 % 60 + "m";
    }

    static String count(int number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** Returns the text, cut and marked so if it takes more columns than these. */
    static String cut(String text, int columns) {
        // Marks take no columns, so the length needs a bound of its own.
        int longest = 4 * columns;
        if (2L * text.length() <= columns || (text.length() <= longest && width(text) <= columns)) {
            return text;
        }
        int end = 0;
        for (int used = CUT.length(); end < text.length(); end = text.offsetByCodePoints(end, 1)) {
            used += width(text.codePointAt(end));
            if (used > columns || end >= longest) {
                break;
            }
        }
        return text.substring(0, end) + CUT.substring(0, Math.min(columns, CUT.length()));
    }

    static int width(String text) {
        int width = 0;
        for (int i = 0; i < text.length(); i = text.offsetByCodePoints(i, 1)) {
            width += width(text.codePointAt(i));
        }
        return width;
    }

    private static int width(int codePoint) {
        if (codePoint < 0x300) {
            return 1;
        }
        int type = Character.getType(codePoint);
        if (type == Character.NON_SPACING_MARK || type == Character.ENCLOSING_MARK || type == Character.FORMAT) {
            return 0;
        }
        for (int i = 0; i < WIDE.length; i += 2) {
            if (codePoint >= WIDE[i] && codePoint <= WIDE[i + 1]) {
                return 2;
            }
        }
        return Character.isEmojiPresentation(codePoint) ? 2 : 1;
    }
}
