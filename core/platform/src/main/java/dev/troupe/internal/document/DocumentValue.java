package dev.troupe.internal.document;

import com.fasterxml.jackson.core.JsonToken;
import dev.troupe.Resources;
import dev.troupe.internal.spi.Excerpt;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A value in a user's file, which knows where it is. Reading it as what it is not throws {@link DocumentException}. A
 * key with nothing after it counts as absent, and a quoted number as a number.
 */
public final class DocumentValue {
    private static final Pattern NUMBER = Pattern.compile("[-+]?(\\d+(_\\d+)*\\.?\\d*|\\.\\d+)([eE][-+]?\\d{1,2})?");
    private static final Pattern BUILT_IN =
            Pattern.compile("(?:num[_-]?)?([cg]pu)s?|(mem|ram)", Pattern.CASE_INSENSITIVE);

    private final Path file;
    private final String path;
    private final DocumentElement element;

    DocumentValue(Path file, String path, DocumentElement element) {
        this.file = file;
        this.path = path;
        this.element = element;
    }

    /** Returns an error at this value's line. The problem continues a sentence that starts with the value's name. */
    public DocumentException error(String problem) {
        return new DocumentException(
                file, element.line(), (path.isEmpty() ? "the file" : Excerpt.of(path)) + " " + problem);
    }

    public String path() {
        return path;
    }

    public boolean isEmpty() {
        return element.kind() == JsonToken.VALUE_NULL;
    }

    public boolean isMap() {
        return element.kind() == JsonToken.START_OBJECT;
    }

    public boolean isList() {
        return element.kind() == JsonToken.START_ARRAY;
    }

    public Map<String, DocumentValue> entries() {
        expect(isEmpty() || element.kind() == JsonToken.START_OBJECT, "a map, written as 'key: value' lines");
        Map<String, DocumentValue> entries = new LinkedHashMap<>();
        element.entries().forEach((key, value) -> entries.put(key, child(key, value)));
        return entries;
    }

    private DocumentValue child(String key, DocumentElement value) {
        return new DocumentValue(file, path.isEmpty() ? key : path + "." + key, value);
    }

    public List<DocumentValue> items() {
        expect(isEmpty() || element.kind() == JsonToken.START_ARRAY, "a list, such as [a, b]");
        return IntStream.range(0, element.items().size())
                .mapToObj(i -> new DocumentValue(
                        file, path + "[" + i + "]", element.items().get(i)))
                .toList();
    }

    public Optional<DocumentValue> find(String key) {
        return Optional.ofNullable(entries().get(key)).filter(value -> !value.isEmpty());
    }

    /**
     * Returns the value of a key that must be there.
     *
     * @param example what to write if it is missing
     */
    public DocumentValue get(String key, String example) {
        return find(key).orElseThrow(() -> {
            for (Map.Entry<String, DocumentValue> other : entries().entrySet()) {
                if (!other.getKey().equals(key)
                        && Spelling.nearest(other.getKey(), List.of(key)).isPresent()) {
                    return other.getValue().error("is not a known key; did you mean " + key + "?");
                }
            }
            return error("has no " + key + "; add '" + key + ": " + example + "'");
        });
    }

    /**
     * Refuses a key that is in neither list.
     *
     * @return the paths of the keys here that are ignored
     */
    public List<String> checkKeys(List<String> known, List<String> ignored) {
        List<String> skipped = new ArrayList<>();
        entries().forEach((key, value) -> {
            if (ignored.contains(key)) {
                skipped.add(value.path);
            } else if (!known.contains(key)) {
                throw value.error("is not a known key; "
                        + Spelling.advice(
                                key,
                                Stream.concat(known.stream(), ignored.stream()).toList(),
                                "check its indentation, or use one of " + String.join(", ", known)));
            }
        });
        return skipped;
    }

    /** Refuses the keys that have another name here. */
    public void refuseKeys(Map<String, String> ourNames) {
        entries().forEach((key, value) -> {
            if (ourNames.containsKey(key)) {
                throw value.error("is not a known key; use " + ourNames.get(key));
            }
        });
    }

    /** Returns what is made of this value, and refuses at this line what the maker refuses. */
    public <T> T check(Supplier<T> maker) {
        try {
            return maker.get();
        } catch (DocumentException e) {
            throw e;
        } catch (IllegalArgumentException e) {
            throw error("is wrong: " + e.getMessage());
        }
    }

    public String text() {
        expect(element.kind().isScalarValue() && !isEmpty(), "text");
        return element.text();
    }

    /** Returns a scalar as it was typed, even a word such as {@code null} that means nothing to YAML. */
    public String typed() {
        expect(element.kind().isScalarValue(), "text");
        return element.text();
    }

    public String oneOf(Collection<String> choices) {
        String chosen = text().strip();
        if (!choices.contains(chosen)) {
            throw error("cannot be '" + Excerpt.of(chosen) + "'; " + Spelling.advice(chosen, choices));
        }
        return chosen;
    }

    /** Returns the choice that is meant, in whatever case it is written, and with or without dashes and underscores. */
    public String word(Collection<String> choices) {
        String written = Spelling.bare(text().strip());
        return choices.stream()
                .filter(choice -> Spelling.bare(choice).equals(written))
                .findFirst()
                .orElseGet(() -> oneOf(choices));
    }

    public boolean flag() {
        String word = element.text().strip().toLowerCase(Locale.ROOT);
        expect(word.matches("true|yes|on|false|no|off"), "true or false");
        return word.matches("true|yes|on");
    }

    private BigDecimal decimal(String expected) {
        String digits = element.text().strip();
        expect(digits.length() <= 40 && NUMBER.matcher(digits).matches(), expected);
        return new BigDecimal(digits.replace("_", ""));
    }

    private BigDecimal integer() {
        BigDecimal number = decimal("a whole number, such as 2");
        expect(number.stripTrailingZeros().scale() <= 0, "a whole number, such as 2");
        return number;
    }

    public double number() {
        return decimal("a number, such as 2 or 0.5").doubleValue();
    }

    /** Returns a number that is not negative. */
    public double amount() {
        double amount = number();
        expect(amount >= 0, "0 or more");
        return amount;
    }

    /** Returns a whole number that is not negative. */
    public int count() {
        BigDecimal number = integer();
        expect(number.signum() >= 0, "0 or more");
        expect(number.doubleValue() <= Integer.MAX_VALUE, "at most " + Integer.MAX_VALUE);
        return number.intValue();
    }

    public int positiveCount() {
        expect(whole() > 0, "1 or more");
        return count();
    }

    public long whole() {
        BigDecimal number = integer();
        expect(number.toBigInteger().bitLength() < Long.SIZE, "between -2^63 and 2^63");
        return number.longValue();
    }

    /** Reads a number of bytes, or a size such as {@code 512m}. */
    public long bytes() {
        if (NUMBER.matcher(element.text().strip()).matches()) {
            return (long) amount();
        }
        try {
            return ByteSizes.parse(element.text());
        } catch (IllegalArgumentException e) {
            throw mismatch("a number of bytes, or a size such as 512m");
        }
    }

    /** Reads a map of amounts. The built-in names may be in any case. */
    public Resources resources() {
        Resources resources = Resources.none();
        for (Map.Entry<String, DocumentValue> each : entries().entrySet()) {
            DocumentValue value = each.getValue();
            String name = value.resourceName(each.getKey().strip());
            if (resources.names().contains(name)) {
                throw value.error("sets " + name + " a second time; remove one");
            }
            double amount = name.endsWith("memory") ? (double) value.bytes() : value.amount();
            Resources before = resources;
            resources = value.check(() -> before.with(name, amount));
        }
        return resources;
    }

    // Any name may be a user's own, and TPU is as near to CPU as a slip is, so only the likely slips are refused.
    private String resourceName(String written) {
        for (String builtIn : List.of("CPU", "GPU", "memory")) {
            if (builtIn.equalsIgnoreCase(written)) {
                return builtIn;
            }
            if (Spelling.isAnagram(written, builtIn)) {
                throw error("is not a built-in resource; did you mean " + builtIn + "?");
            }
        }
        var slip = BUILT_IN.matcher(written);
        if (slip.matches()) {
            String meant = slip.group(1) == null ? "memory" : slip.group(1).toUpperCase(Locale.ROOT);
            throw error("is not a built-in resource; did you mean " + meant + "?");
        }
        return written;
    }

    public Map<String, String> texts() {
        Map<String, String> texts = new LinkedHashMap<>();
        entries().forEach((key, value) -> texts.put(key, value.isEmpty() ? "" : value.text()));
        return Collections.unmodifiableMap(texts);
    }

    /** Reads a map whose keys are someone else's to check, as immutable JDK values. What is empty is left out. */
    public Map<String, Object> plainMap() {
        Map<String, Object> plain = new LinkedHashMap<>();
        entries().forEach((key, value) -> {
            if (!value.isEmpty()) {
                plain.put(key, value.plain());
            }
        });
        return Collections.unmodifiableMap(plain);
    }

    /** Reads a value of any type, as {@link #plainMap} does. */
    public Object plain() {
        String text = element.text();
        return switch (element.kind()) {
            case START_OBJECT -> plainMap();
            case START_ARRAY ->
                items().stream()
                        .filter(item -> !item.isEmpty())
                        .map(DocumentValue::plain)
                        .toList();
            case VALUE_TRUE, VALUE_FALSE -> element.kind() == JsonToken.VALUE_TRUE;
            // Digits such as 0644 are left as they are written, as their base is in doubt.
            case VALUE_NUMBER_INT -> text.matches("0|-?[1-9]\\d{0,17}") ? Long.valueOf(text) : text;
            case VALUE_NUMBER_FLOAT -> NUMBER.matcher(text).matches() ? Double.valueOf(number()) : text;
            default -> text;
        };
    }

    private void expect(boolean holds, String expected) {
        if (!holds) {
            throw mismatch(expected);
        }
    }

    private DocumentException mismatch(String expected) {
        String found = switch (element.kind()) {
            case START_OBJECT -> "a map";
            case START_ARRAY -> "a list";
            case VALUE_NULL -> "empty";
            default -> "'" + Excerpt.of(element.text()) + "'";
        };
        return error("must be " + expected + ", but is " + found);
    }
}
