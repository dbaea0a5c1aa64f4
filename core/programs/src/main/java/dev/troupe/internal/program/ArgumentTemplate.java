package dev.troupe.internal.program;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.troupe.tune.Params;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** An argument in which {@code {name}} stands for a parameter's value, and a doubled brace for a brace. */
public record ArgumentTemplate(String text) {
    private static final Pattern TOKEN = Pattern.compile("\\{\\{|}}|\\{([^{}]*)}|\\{");
    private static final int MOST_PLAIN_ZEROS = 30;

    /**
     * Returns what stands between its braces.
     *
     * @throws IllegalArgumentException if a brace is not closed
     */
    public List<String> names() {
        List<String> names = new ArrayList<>();
        for (Matcher token = TOKEN.matcher(text); token.find(); ) {
            if (token.group().equals("{")) {
                throw new IllegalArgumentException("a { is not closed");
            } else if (token.group(1) != null) {
                names.add(token.group(1));
            }
        }
        return names;
    }

    String fill(Params params) {
        return TOKEN.matcher(text)
                .replaceAll(token -> Matcher.quoteReplacement(
                        token.group(1) == null ? token.group().substring(1) : format(params.get(token.group(1)))));
    }

    /** Returns a value as a program is given it: a listed one as it was typed, a drawn number with no exponent, and a list or a map as JSON. */
    public static String format(Object value) {
        return value instanceof String word ? word : json(value);
    }

    private static String json(Object value) {
        return switch (value) {
            case String word -> '"' + new String(JsonStringEncoder.getInstance().quoteAsString(word)) + '"';
            case Double real
            when Double.isFinite(real) -> {
                BigDecimal digits = BigDecimal.valueOf(real).stripTrailingZeros();
                yield Math.abs(digits.scale()) > MOST_PLAIN_ZEROS
                        ? real.toString()
                        : digits.setScale(Math.max(1, digits.scale())).toPlainString();
            }
            case List<?> list -> list.stream().map(ArgumentTemplate::json).collect(Collectors.joining(",", "[", "]"));
            case Map<?, ?> map ->
                map.entrySet().stream()
                        .map(entry -> json(entry.getKey()) + ":" + json(entry.getValue()))
                        .collect(Collectors.joining(",", "{", "}"));
            default -> value.toString();
        };
    }
}
