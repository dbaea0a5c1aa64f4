package dev.troupe.internal.state;

import java.util.ArrayDeque;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Why a part of a state cannot be written or read. It collects the fields that lead to that part on its way out. */
final class Misfit extends RuntimeException {
    private static final long serialVersionUID = 1;
    private static final int MOST_FIELDS_SHOWN = 12;

    private final ArrayDeque<String> fields = new ArrayDeque<>();

    Misfit(String why) {
        this(why, null);
    }

    Misfit(String why, @Nullable Throwable cause) {
        super(why, cause, false, false);
    }

    Misfit in(String field) {
        fields.addFirst(field);
        return this;
    }

    String describe(String subject, String verdict) {
        String path = fields.stream().limit(MOST_FIELDS_SHOWN).collect(Collectors.joining("."));
        return subject + " " + verdict + ": " + (path.isEmpty() ? "it " : "its field '" + path + "' ") + getMessage();
    }
}
