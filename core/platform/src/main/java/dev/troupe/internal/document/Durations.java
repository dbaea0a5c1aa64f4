package dev.troupe.internal.document;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time, as users write them in files and options. */
public final class Durations {
    private static final Pattern TIME = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) ?([a-z]*)");

    private Durations() {}

    /** Reads a time such as {@code 90s} or {@code 1.5 hours}. A bare number is seconds. */
    public static Optional<Duration> parse(String text) {
        Matcher parts = TIME.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            return Optional.empty();
        }
        long unitMs = switch (parts.group(2)) {
            case "ms" -> 1;
            case "", "s", "sec", "second", "seconds" -> 1000;
            case "m", "min", "minute", "minutes" -> 60_000;
            case "h", "hour", "hours" -> 3_600_000;
            case "d", "day", "days" -> 86_400_000;
            default -> 0;
        };
        return unitMs == 0
                ? Optional.empty()
                : Optional.of(Duration.ofMillis(Math.round(Double.parseDouble(parts.group(1)) * (double) unitMs)));
    }
}
