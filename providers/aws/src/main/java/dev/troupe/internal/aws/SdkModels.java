package dev.troupe.internal.aws;

import dev.troupe.internal.document.Spelling;
import dev.troupe.internal.spi.Excerpt;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import software.amazon.awssdk.core.SdkField;
import software.amazon.awssdk.core.SdkPojo;
import software.amazon.awssdk.core.protocol.MarshallingType;
import software.amazon.awssdk.core.traits.ListTrait;
import software.amazon.awssdk.utils.builder.SdkBuilder;

/** Fills the SDK's requests from YAML, by the names in AWS's API reference, so that every field of the SDK can be set. */
final class SdkModels {
    private SdkModels() {}

    /** Throws {@link IllegalArgumentException}, which names the key under the path, for what the builder cannot take. */
    static void fill(SdkPojo builder, Map<?, ?> values, String path) {
        Map<String, SdkField<?>> fields = new TreeMap<>();
        builder.sdkFields().forEach(field -> fields.put(field.memberName(), field));
        values.forEach((key, value) -> {
            SdkField<?> field = fields.get(key.toString());
            if (field == null) {
                throw new IllegalArgumentException(path + "." + key + " is not a key that RunInstances takes; "
                        + Spelling.advice(key.toString(), fields.keySet(), "see EC2's API reference"));
            }
            field.set(builder, convert(field, value, path + "." + key));
        });
    }

    private static Object convert(SdkField<?> field, Object value, String path) {
        MarshallingType<?> type = field.marshallingType();
        if (type.equals(MarshallingType.LIST)) {
            SdkField<?> member = field.getRequiredTrait(ListTrait.class).memberFieldInfo();
            List<?> items = value instanceof List<?> list ? list : List.of(value);
            return IntStream.range(0, items.size())
                    .mapToObj(i -> convert(member, items.get(i), path + "[" + i + "]"))
                    .toList();
        }
        if (type.equals(MarshallingType.SDK_POJO)) {
            if (!(value instanceof Map<?, ?> map)) {
                throw new IllegalArgumentException(path + " must be a map, written as 'key: value' lines");
            }
            SdkPojo builder = field.constructor().get();
            fill(builder, map, path);
            return ((SdkBuilder<?, ?>) builder).build();
        }
        if (value instanceof Map || value instanceof List) {
            throw new IllegalArgumentException(
                    path + " must be a single value, but is a " + (value instanceof Map ? "map" : "list"));
        }
        return scalar(
                type,
                value instanceof Double number
                        ? BigDecimal.valueOf(number).stripTrailingZeros().toPlainString()
                        : value.toString(),
                path);
    }

    private static Object scalar(MarshallingType<?> type, String text, String path) {
        if (type.equals(MarshallingType.BOOLEAN)) {
            if (!text.strip().matches("(?i)true|false|yes|no")) {
                throw wrong(path, "true or false", text);
            }
            return text.strip().matches("(?i)true|yes");
        }
        if (type.equals(MarshallingType.INTEGER)) {
            if (!text.strip().matches("-?\\d{1,9}")) {
                throw wrong(path, "a whole number", text);
            }
            return Integer.valueOf(text.strip());
        }
        if (type.equals(MarshallingType.INSTANT)) {
            try {
                return Instant.parse(text.strip());
            } catch (DateTimeParseException _) {
                throw wrong(path, "a time such as 2030-01-31T12:00:00Z", text);
            }
        }
        if (!type.equals(MarshallingType.STRING)) {
            throw new IllegalArgumentException(path + " cannot be set from this file; put it in a launch template");
        }
        return text.strip();
    }

    private static IllegalArgumentException wrong(String path, String wanted, String text) {
        return new IllegalArgumentException(path + " must be " + wanted + ", but is '" + Excerpt.of(text) + "'");
    }
}
