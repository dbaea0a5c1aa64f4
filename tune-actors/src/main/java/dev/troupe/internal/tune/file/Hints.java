package dev.troupe.internal.tune.file;

import dev.troupe.internal.document.Spelling;
import dev.troupe.internal.document.Value;
import java.util.Collection;
import java.util.Map;

/** Says what to write instead. */
final class Hints {
    private Hints() {}

    static String choose(String written, Collection<String> words) {
        return Spelling.nearest(written, words)
                .map(near -> "did you mean " + near + "?")
                .orElse(words.isEmpty() ? "there is none to choose" : "use one of " + String.join(", ", words));
    }

    /** Refuses the keys that have another name here. */
    static void refuse(Value map, Map<String, String> ourNames) {
        map.entries().forEach((key, value) -> {
            if (ourNames.containsKey(key)) {
                throw value.error("is not a known key; use " + ourNames.get(key));
            }
        });
    }
}
