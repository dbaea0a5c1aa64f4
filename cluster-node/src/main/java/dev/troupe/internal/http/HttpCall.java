package dev.troupe.internal.http;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.jspecify.annotations.Nullable;

/**
 * A request for one of our routes.
 *
 * @param subject the part of the path that stands for the route's {@code {id}}
 */
record HttpCall(HttpRequest request, String subject, Map<String, List<String>> query) {
    @Nullable
    String get(String name) {
        List<String> values = all(name);
        if (values.size() > 1) {
            throw new HttpStatusException(400, "'" + name + "' is given more than once");
        }
        return values.isEmpty() ? null : values.getFirst();
    }

    List<String> all(String name) {
        return query.getOrDefault(name, List.of());
    }

    long number(String name, long otherwise, long least, long most) {
        String text = get(name);
        long number = text == null ? otherwise : text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
        if (number < least || number > most) {
            throw new HttpStatusException(
                    400,
                    "'" + name + "' is a whole number from " + least + " to " + most + ", but this is '" + text + "'");
        }
        return number;
    }

    boolean flag(String name) {
        String text = Objects.requireNonNullElse(get(name), "false");
        if (!text.equals("true") && !text.equals("false")) {
            throw new HttpStatusException(400, "'" + name + "' is true or false, but this is '" + text + "'");
        }
        return text.equals("true");
    }
}
