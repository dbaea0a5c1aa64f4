package dev.troupe.internal.document;

import dev.troupe.internal.home.Home;
import dev.troupe.internal.spi.Excerpt;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * One map of a provider's settings. Each mistake is an {@link IllegalArgumentException} that names its key.
 *
 * @param path where the map is in {@code cluster.yaml}
 */
public record SettingsSection(String path, Map<?, ?> values) {
    public SettingsSection only(List<String> known) {
        for (String key : values.keySet().stream().map(String::valueOf).toList()) {
            if (!known.contains(key)) {
                throw error(key, "is not a known key here; " + Spelling.advice(key, known));
            }
        }
        return this;
    }

    public boolean has(String key) {
        return values.containsKey(key);
    }

    public Optional<String> line(String key) {
        return Optional.ofNullable(values.get(key)).map(value -> {
            String text = text(key, value).strip();
            if (text.isEmpty() || text.chars().anyMatch(Character::isISOControl)) {
                throw error(key, "must be one line of text that is not empty");
            }
            return text;
        });
    }

    /** A head and a later command must find the same file, wherever they are run. */
    public Optional<Path> absolutePath(String key) {
        return line(key).map(text -> {
            if (!Home.expand(text).isAbsolute()) {
                throw error(key, "must begin with / or ~/, but is '" + Excerpt.of(text) + "'");
            }
            return Home.expand(text);
        });
    }

    /** Likewise, for a file that must be there. */
    public Optional<Path> file(String key) {
        return absolutePath(key).map(file -> {
            if (!Files.isReadable(file) || Files.isDirectory(file)) {
                throw error(key, "is " + file + ", which is not a file that can be read");
            }
            return file;
        });
    }

    /** Reads a list of texts, or one text alone. */
    public List<String> texts(String key) {
        Object value = Objects.requireNonNullElse(values.get(key), List.of());
        return value instanceof List<?> list
                ? list.stream().map(item -> text(key, item)).toList()
                : List.of(text(key, value));
    }

    public Optional<Integer> whole(String key, int least, int most) {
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

    public IllegalArgumentException error(String key, String problem) {
        return new IllegalArgumentException(path + "." + key + " " + problem);
    }
}
