package dev.troupe.internal.tune.view;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import dev.troupe.internal.spi.Numeral;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the files have in common: how values are spelled in JSON and CSV. */
public final class FileFormats {
    /** Writes NaN and Infinity bare, as Python does and as pandas and JavaScript read them. */
    static final JsonFactory JSON =
            JsonFactory.builder().disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS).build();

    private static final String MOVED = "metrics/";

    private FileFormats() {}

    /** Writes a value of a type that a parameter may have. */
    public static void value(JsonGenerator json, Object value) throws IOException {
        if (value instanceof List<?> list) {
            json.writeStartArray();
            for (Object each : list) {
                value(json, each);
            }
            json.writeEndArray();
        } else if (value instanceof Map<?, ?> map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> each : map.entrySet()) {
                json.writeFieldName(String.valueOf(each.getKey()));
                value(json, each.getValue());
            }
            json.writeEndObject();
        } else if (value instanceof Numeral typed) {
            json.writeNumber(typed.toString());
        } else {
            json.writeObject(value);
        }
    }

    /** Returns text as it is, and any other value of a parameter as JSON. */
    static String text(Object value) {
        return value instanceof List<?> || value instanceof Map<?, ?> ? json(value) : value.toString();
    }

    static String json(Object value) {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = JSON.createGenerator(text)) {
            value(json, value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    /** Returns a CSV cell, quoted as in RFC 4180 if need be. */
    static String cell(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (",\"\r\n".indexOf(text.charAt(i)) >= 0) {
                return '"' + text.replace("\"", "\"\"") + '"';
            }
        }
        return text;
    }

    /** Returns a CSV cell for a metric, which is empty only if the metric was not reported. */
    static String cell(@Nullable Double number) {
        if (number == null) {
            return "";
        }
        if (number.isInfinite()) {
            return number > 0 ? "inf" : "-inf";
        }
        return number.isNaN() ? "nan" : number.toString();
    }

    /** Returns a metric's column: its name, or {@code metrics/NAME} if that is taken. No two metrics get the same. */
    static String column(String metric, Set<String> taken) {
        int start = 0;
        while (!taken.contains(metric.substring(start))) {
            if (!metric.startsWith(MOVED, start)) {
                return metric;
            }
            start += MOVED.length();
        }
        return MOVED + metric;
    }
}
