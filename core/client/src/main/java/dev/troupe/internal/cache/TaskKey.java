package dev.troupe.internal.cache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * All that a task's result depends on.
 *
 * @param call a digest of which function it is, with its captures and arguments; it outlasts an edit to the code
 * @param groups digests by what a user would call the thing, in maps that many keys share
 */
public record TaskKey(String call, List<Map<String, String>> groups) {
    /** How much of an entry's name is that of its call, by which a miss finds the entry that it nearly was. */
    public static final int CALL_DIGITS = 16;

    private static final int DIGITS_DESCRIBED = 12;
    private static final int CHANGES_NAMED = 3;

    public String entry() {
        return call.substring(0, CALL_DIGITS)
                + new CacheKeys().add(call).add(write(parts())).finish().substring(CALL_DIGITS);
    }

    private NavigableMap<String, String> parts() {
        NavigableMap<String, String> all = new TreeMap<>();
        groups.forEach(all::putAll);
        return all;
    }

    /** Returns the parts with short digests, which are enough to say what has changed. */
    public String description() {
        NavigableMap<String, String> brief = parts();
        brief.replaceAll((_, digest) -> digest.substring(0, Math.min(DIGITS_DESCRIBED, digest.length())));
        return write(brief);
    }

    /** Says how it differs from the key that an earlier entry describes. */
    public String changesSince(String description) {
        Map<String, String> before = read(description);
        Map<String, String> now = read(description());
        List<String> changed = Stream.concat(now.keySet().stream(), before.keySet().stream())
                .distinct()
                .filter(name -> !Objects.equals(before.get(name), now.get(name)))
                .toList();
        if (changed.isEmpty() || before.isEmpty()) {
            return "its earlier result cannot be used";
        }
        return "there is a change in " + String.join("; ", changed.subList(0, Math.min(CHANGES_NAMED, changed.size())))
                + (changed.size() > CHANGES_NAMED ? "; and " + (changed.size() - CHANGES_NAMED) + " more" : "");
    }

    public static String write(Map<String, String> parts) {
        return parts.entrySet().stream()
                .map(part -> part.getValue() + " " + URLEncoder.encode(part.getKey(), UTF_8) + "\n")
                .collect(Collectors.joining());
    }

    static NavigableMap<String, String> read(String lines) {
        NavigableMap<String, String> parts = new TreeMap<>();
        lines.lines()
                .map(line -> line.split(" ", 2))
                .forEach(halves -> parts.put(URLDecoder.decode(halves[1], UTF_8), halves[0]));
        return parts;
    }
}
