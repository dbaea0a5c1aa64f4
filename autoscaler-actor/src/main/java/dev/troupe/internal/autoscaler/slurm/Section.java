package dev.troupe.internal.autoscaler.slurm;

import dev.troupe.internal.document.Spelling;
import dev.troupe.internal.spi.Excerpt;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * One map of settings. Each mistake is an {@link IllegalArgumentException} that names its key.
 *
 * @param path where the map is in {@code cluster.yaml}
 */
record Section(String path, Map<String, Object> values) {
    Section only(List<String> known) {
        for (String key : values.keySet()) {
            if (!known.contains(key)) {
                throw error(
                        key,
                        "is not a known key here; "
                                + Spelling.nearest(key, known)
                                        .map(near -> "did you mean " + near + "?")
                                        .orElse("use one of " + String.join(", ", known)));
            }
        }
        return this;
    }

    boolean has(String key) {
        return values.containsKey(key);
    }

    Optional<String> line(String key) {
        return Optional.ofNullable(values.get(key)).map(value -> {
            String text = text(key, value).strip();
            if (text.isEmpty() || text.chars().anyMatch(Character::isISOControl)) {
                throw error(key, "must be one line of text that is not empty");
            }
            return text;
        });
    }

    /** Reads a list of texts, or one text alone. */
    List<String> texts(String key) {
        Object value = values.getOrDefault(key, List.of());
        return value instanceof List<?> list
                ? list.stream().map(item -> text(key, item)).toList()
                : List.of(text(key, value));
    }

    Optional<Integer> whole(String key, int least, int most) {
        return line(key).map(text -> {
            if (!text.matches("\\d{1,9}(\\.0+)?")
                    || Double.parseDouble(text) < least
                    || Double.parseDouble(text) > most) {
                throw error(
                        key,
                        "must be a whole number from " + least + " to " + most + ", but is '" + Excerpt.of(text) + "'");
            }
            return (int) Double.parseDouble(text);
        });
    }

    private String text(String key, Object value) {
        if (value instanceof Map || value instanceof List) {
            throw error(key, "must be text, but has a " + (value instanceof Map ? "map" : "list"));
        }
        if (value.toString().indexOf('\0') >= 0) {
            throw error(key, "has a NUL character");
        }
        return value.toString();
    }

    IllegalArgumentException error(String key, String problem) {
        return new IllegalArgumentException(path + "." + key + " " + problem);
    }
}
