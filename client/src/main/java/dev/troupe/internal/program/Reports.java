package dev.troupe.internal.program;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Picks the reports out of a program's lines, and remembers what came nearest to being one. */
final class Reports {
    private static final String CHECKPOINT = "checkpoint";
    private static final int MOST_NAMES = 50;
    private static final int LONGEST_QUOTE = 200;

    // Python writes NaN and Infinity.
    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .build();

    record Report(Map<String, Double> metrics, @Nullable String checkpoint) {}

    private final String metric;
    private final Set<String> otherNames = new LinkedHashSet<>();
    private @Nullable String nearMiss;

    Reports(String metric) {
        this.metric = metric;
    }

    /** Returns the line's report, if it is a JSON object in which the metric is a number. */
    synchronized Optional<Report> read(String line) {
        Optional<Report> object = parse(line);
        if (object.filter(report -> report.metrics.containsKey(metric)).isPresent()) {
            return object;
        }
        object.ifPresent(report -> report.metrics.keySet().stream()
                .takeWhile(_ -> otherNames.size() < MOST_NAMES)
                .forEach(name -> otherNames.add(shorten(name))));
        if (line.contains('"' + metric + '"') || line.contains("'" + metric + "'")) {
            nearMiss = shorten(line.strip());
        }
        return Optional.empty();
    }

    private static Optional<Report> parse(String line) {
        if (!line.stripLeading().startsWith("{")) {
            return Optional.empty();
        }
        Map<String, Double> metrics = new LinkedHashMap<>();
        String checkpoint = null;
        try (JsonParser parser = JSON.createParser(line)) {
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

    private static String shorten(String text) {
        return text.length() > LONGEST_QUOTE ? text.substring(0, LONGEST_QUOTE) + "..." : text;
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
