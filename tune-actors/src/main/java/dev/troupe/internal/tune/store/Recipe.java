package dev.troupe.internal.tune.store;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What a run's trials do with their parameters. Trials of two recipes cannot be compared.
 *
 * @param runs the command, or the function's name
 * @param inputs digests of what else the trials are given, by its description; the values may be secrets
 * @param code digests of files or classes, by their names
 * @param iterations the limit at which a trial completes
 */
public record Recipe(String runs, Map<String, String> inputs, Map<String, String> code, int iterations) {
    private static final int MOST_NAMED = 5;

    /** Returns how the stored trials were run otherwise than these will be, apart from edits. */
    public Optional<String> conflictWith(Recipe stored) {
        if (!runs.equals(stored.runs)) {
            return Optional.of("ran " + stored.runs + ", not " + runs);
        }
        return Stream.concat(stored.inputs.keySet().stream(), inputs.keySet().stream())
                .filter(name -> !Objects.equals(inputs.get(name), stored.inputs.get(name)))
                .findFirst()
                .map(name -> "ran with another value of " + name);
    }

    /** Names the code that was edited or removed. A new file counts only through the edit that uses it, as most are output. */
    public Optional<String> editsSince(Recipe stored) {
        List<String> edited = stored.code.keySet().stream()
                .filter(name -> !Objects.equals(code.get(name), stored.code.get(name)))
                .toList();
        return edited.isEmpty()
                ? Optional.empty()
                : Optional.of(String.join(", ", edited.subList(0, Math.min(MOST_NAMED, edited.size())))
                        + (edited.size() > MOST_NAMED ? " and " + (edited.size() - MOST_NAMED) + " more" : ""));
    }

    Fields write() {
        return new Fields()
                .put("runs", runs)
                .put("inputs", inputs)
                .put("code", code)
                .put("iterations", iterations);
    }

    static Recipe read(Fields fields) {
        return new Recipe(
                fields.text("runs"),
                texts(fields.object("inputs")),
                texts(fields.object("code")),
                fields.count("iterations"));
    }

    private static Map<String, String> texts(Fields fields) {
        Map<String, String> texts = new TreeMap<>();
        fields.map().keySet().forEach(name -> texts.put(name, fields.text(name)));
        return texts;
    }
}
