package dev.troupe.internal.wire;

import dev.troupe.internal.spi.Excerpt;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A condition on one label of a node. A node that lacks the label matches only a negated one. */
public record Selector(String key, boolean negated, List<String> values) {
    private static final String VALUE = "[^\\s!(),]+";
    private static final Pattern FORM =
            Pattern.compile("\\s*(!?)\\s*(?:in\\s*\\(\\s*(%1$s(?:\\s*,\\s*%1$s)*)\\s*\\)|(%1$s))\\s*".formatted(VALUE));

    public static Selector parse(String key, String text) {
        if (key.isBlank()) {
            throw new IllegalArgumentException("a label needs a key");
        }
        Matcher form = FORM.matcher(text);
        if (!form.matches()) {
            throw new IllegalArgumentException("'" + Excerpt.of(text) + "' is not a selector for label " + key
                    + "; write v, !v, in(a,b) or !in(a,b)");
        }
        String values = form.group(2) == null ? form.group(3) : form.group(2);
        return new Selector(
                key,
                !form.group(1).isEmpty(),
                Stream.of(values.split(",", -1)).map(String::strip).toList());
    }

    /** Returns whether a selector could name this value of a label. */
    public static boolean isValue(String text) {
        return text.matches(VALUE);
    }

    public boolean matches(Map<String, String> labels) {
        String value = labels.get(key);
        return (value != null && values.contains(value)) != negated;
    }

    @Override
    public String toString() {
        return key + "=" + (negated ? "!" : "")
                + (values.size() == 1 ? values.getFirst() : "in(" + String.join(",", values) + ")");
    }
}
