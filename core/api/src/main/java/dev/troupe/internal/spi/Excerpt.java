package dev.troupe.internal.spi;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps what an error message quotes of a user's input to one line. */
public final class Excerpt {
    private static final int LINE_CHARS = 160;
    private static final int MESSAGE_CHARS = 2_000;
    private static final String CUT = "...";
    private static final Pattern QUOTED = Pattern.compile("(?s)(?<![^\\s(])(['\"])(.*?)\\1(?![^\\s.,;:)])");

    /** Longer than any likely path. */
    private static final Pattern LONG_WORD = Pattern.compile("\\S{400,}");

    private Excerpt() {}

    /** Returns the start of the input's first line. */
    public static String of(Object value) {
        String input = value.toString();
        String line = head(input, LINE_CHARS).lines().findFirst().orElse("");
        return line.length() == input.length() ? input : line + CUT;
    }

    /**
     * Shortens the input in a finished message, which may be a library's. What is in quotes or is one long word is cut,
     * and so is the middle of a message that is still too long: its place comes first, and its advice last.
     */
    public static String within(String message) {
        String quoted = QUOTED.matcher(ends(message, 4 * MESSAGE_CHARS))
                .replaceAll(quote -> Matcher.quoteReplacement(quote.group(1) + of(quote.group(2)) + quote.group(1)));
        String words =
                LONG_WORD.matcher(quoted).replaceAll(word -> Matcher.quoteReplacement(ends(word.group(), LINE_CHARS)));
        return words.length() > MESSAGE_CHARS ? ends(words, 4 * LINE_CHARS) : words;
    }

    private static String ends(String text, int chars) {
        return text.length() <= chars
                ? text
                : head(text, chars / 2)
                        + CUT
                        + text.substring(head(text, text.length() - chars / 2).length());
    }

    /** Never splits a surrogate pair. */
    private static String head(String text, int chars) {
        return text.length() <= chars
                ? text
                : text.substring(0, Character.isLowSurrogate(text.charAt(chars)) ? chars - 1 : chars);
    }
}
