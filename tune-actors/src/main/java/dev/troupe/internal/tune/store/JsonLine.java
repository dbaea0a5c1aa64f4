package dev.troupe.internal.tune.store;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.troupe.internal.spi.Numeral;
import dev.troupe.internal.tune.view.FileFormats;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One line of JSON as plain maps, lists and scalars. It needs no data binding, which is slow to start. */
final class JsonLine {
    private static final JsonFactory JSON = new JsonFactory();

    private JsonLine() {}

    /** Returns the value's bytes and a newline. NaN and the infinities become strings. */
    static byte[] write(Object value) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator json = JSON.createGenerator(bytes)) {
            FileFormats.value(json, value);
        }
        bytes.write('\n');
        return bytes.toByteArray();
    }

    static Object read(byte[] line) throws IOException {
        try (JsonParser json = JSON.createParser(line)) {
            json.nextToken();
            Object value = read(json);
            if (json.nextToken() != null) {
                throw new IOException("there is more after the value");
            }
            return value;
        }
    }

    private static Object read(JsonParser json) throws IOException {
        return switch (json.currentToken()) {
            case START_OBJECT -> {
                Map<String, Object> map = new LinkedHashMap<>();
                for (String name = json.nextFieldName(); name != null; name = json.nextFieldName()) {
                    json.nextToken();
                    map.put(name, read(json));
                }
                yield map;
            }
            case START_ARRAY -> {
                List<Object> list = new ArrayList<>();
                while (json.nextToken() != JsonToken.END_ARRAY) {
                    list.add(read(json));
                }
                yield list;
            }
            case VALUE_STRING -> json.getText();
            case VALUE_NUMBER_INT -> json.getNumberValue();
            case VALUE_NUMBER_FLOAT -> {
                Double real = json.getDoubleValue();
                yield real.toString().equals(json.getText()) ? real : new Numeral(json.getText());
            }
            case VALUE_TRUE, VALUE_FALSE -> json.getBooleanValue();
            case null, default -> throw new IOException("a value is missing");
        };
    }
}
