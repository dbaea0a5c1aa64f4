package dev.troupe.internal.program;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Picks the reports out of a program's lines, and remembers what came nearest to being one. */
final class ReportParser {
    private static final String CHECKPOINT = "checkpoint";
    private static final int MOST_NAMES = 50;
    private static final int MOST_VALUES = 10_000;

    // Python writes NaN and Infinity.
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(JsonReadFeature.ALLOW_LEADING_DECIMAL_POINT_FOR_NUMBERS)
            .enable(JsonReadFeature.ALLOW_TRAILING_DECIMAL_POINT_FOR_NUMBERS)
            .enable(JsonReadFeature.ALLOW_LEADING_PLUS_SIGN_FOR_NUMBERS)
            .build();

    /** How C, shells and others write what JSON lacks, as a field's value. */
    private static final Pattern NOT_FINITE =
            Pattern.compile("(?i)(\"\\s*:\\s*)(\"?)(?:[-+]?(nan)|\\+?(-?)inf(?:inity)?)\\2(?=\\s*[,}])");

    private static final Pattern NUMBER = Pattern.compile("(?<![\\w.])-?\\d{1,30}(\\.\\d{1,30})?([eE][-+]?\\d{1,3})?");

    record Report(Map<String, Double> metrics, @Nullable String checkpoint) {}

    private final String metric;
    private final Set<String> otherNames = new LinkedHashSet<>();
    private @Nullable String nearMiss;

    /** For each metric, what finds it in something like a report. A line that starts with a label and a colon is a summary. */
    private final Map<String, Pattern> fields = new LinkedHashMap<>();

    private final Map<String, NavigableSet<Double>> reported = new HashMap<>();

    /** For a metric, a line since its last report that seems to give it another value, or none. */
    private final Map<String, String> unread = new LinkedHashMap<>();

    ReportParser(List<String> metrics) {
        metric = metrics.getFirst();
        for (String name : metrics) {
            fields.put(
                    name,
                    Pattern.compile("(?![^{]*\\w:\\s+\\{)[^{]*+\\{(?:[^{]*,)?\\s*[\"']" + Pattern.quote(name)
                            + "[\"']\\s*:(\\s*\\[[^]]*|[^,}]*)"));
        }
    }

    /** Returns the line's report, if it is a JSON object in which the first metric is a number. */
    synchronized Optional<Report> read(String line) {
        Optional<Report> object = parse(line);
        Optional<Report> found = object.filter(report -> report.metrics.containsKey(metric));
        fields.forEach((name, field) -> {
            Double value = found.map(report -> report.metrics.get(name)).orElse(null);
            Matcher mention = field.matcher(line);
            if (value != null) {
                remember(reported.computeIfAbsent(name, _ -> new TreeSet<>()), value);
                unread.remove(name);
            } else if (mention.lookingAt() && isNews(mention.group(1), reported.getOrDefault(name, new TreeSet<>()))) {
                unread.put(name, Excerpt.of(line.strip()));
            }
        });
        if (found.isPresent()) {
            return found;
        }
        object.ifPresent(report -> report.metrics.keySet().stream()
                .takeWhile(_ -> otherNames.size() < MOST_NAMES)
                .forEach(name -> otherNames.add(Excerpt.of(name))));
        if (line.contains('"' + metric + '"') || line.contains("'" + metric + "'")) {
            nearMiss = Excerpt.of(line.strip());
        }
        return Optional.empty();
    }

    private static Optional<Report> parse(String line) {
        if (!line.stripLeading().startsWith("{")) {
            return Optional.empty();
        }
        Map<String, Double> metrics = new LinkedHashMap<>();
        String checkpoint = null;
        try (JsonParser parser = JSON.createParser(NOT_FINITE.matcher(line).replaceAll(ReportParser::asPython))) {
            parser.nextToken();
            while (parser.nextToken() == JsonToken.FIELD_NAME) {
                String name = parser.currentName();
                JsonToken value = parser.nextToken();
                if (value.isNumeric()) {
                    metrics.put(name, parser.getDoubleValue());
                } else if (value == JsonToken.VALUE_STRING && name.equals(CHECKPOINT)) {
                    checkpoint = parser.getText().isEmpty() ? null : parser.getText();
                }
                parser.skipChildren();
            }
            return parser.nextToken() == null ? Optional.of(new Report(metrics, checkpoint)) : Optional.empty();
        } catch (IOException notJson) {
            return Optional.empty();
        }
    }

    private static String asPython(MatchResult field) {
        return field.group(1) + (field.group(3) != null ? "NaN" : field.group(4) + "Infinity");
    }

    /** At the bound it keeps the least, the greatest and the latest, which are what a summary repeats. */
    private static void remember(NavigableSet<Double> known, double value) {
        if (known.size() >= MOST_VALUES) {
            known.subSet(known.first(), false, known.last(), false).clear();
        }
        known.add(value);
    }

    /** A closing summary may repeat any value, rounded, or list them all, or give the metric's name to a setting. */
    private static boolean isNews(String text, NavigableSet<Double> known) {
        BigDecimal shown = NUMBER.matcher(text)
                .results()
                .map(number -> new BigDecimal(number.group()))
                .reduce((_, last) -> last)
                .orElse(null);
        if (shown == null) {
            return text.matches("(?i)\\W*(null|none)?\\W*")
                    || (text.matches("(?i)\\W*(nan|inf\\w*)\\W*")
                            && known.stream().allMatch(Double::isFinite));
        }
        double slack = shown.ulp().doubleValue() / 2 + Math.ulp(shown.doubleValue());
        Double near = known.ceiling(shown.doubleValue() - slack);
        return near == null || !(near <= shown.doubleValue() + slack);
    }

    /** Says that a last value is missing or was not understood, so that an earlier one is not taken for it. */
    synchronized Optional<String> whyUnfinished() {
        return unread.entrySet().stream()
                .findFirst()
                .map(last -> "ended with no number for " + last.getKey() + " in a report, but with " + last.getValue()
                        + "; a report is a line of nothing but JSON, in which " + metric
                        + " is a number, and it leaves out a metric that has no value");
    }

    /** Says that there was no report, in words that follow the program's name. */
    synchronized String whyNone() {
        String never =
                "never reported " + metric + (otherNames.isEmpty() ? "" : ", only " + String.join(", ", otherNames));
        if (nearMiss == null && !otherNames.isEmpty()) {
            return never;
        }
        return never + "; a report is a line of JSON on standard output, such as {\"" + metric + "\": 0.5}"
                + (nearMiss == null ? "" : ", unlike " + nearMiss);
    }
}
