package dev.troupe.internal.cli;

import dev.troupe.internal.process.Locales;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

final class EnvOptions {
    private EnvOptions() {}

    /** Reads {@code NAME=VALUE}, {@code NAME} for its value here, and {@code PREFIX*} for all that start so. */
    static Map<String, String> exported(List<String> words) {
        Map<String, String> variables = new TreeMap<>();
        for (String word : words) {
            String[] halves = word.split("=", 2);
            String name = halves[0];
            if (name.isEmpty()) {
                throw new IllegalArgumentException("A variable is given as NAME or NAME=VALUE, unlike '" + word + "'");
            } else if (halves.length == 2) {
                variables.put(name, halves[1]);
            } else if (name.endsWith("*")) {
                System.getenv().entrySet().stream()
                        .filter(each -> each.getKey().startsWith(name.substring(0, name.length() - 1)))
                        // A secret is passed on only if it is asked for by name.
                        .filter(each -> !each.getKey().equals("TROUPE_JOURNAL_PASSWORD"))
                        .forEach(each -> variables.put(each.getKey(), each.getValue()));
            } else if (System.getenv(name) != null) {
                variables.put(name, System.getenv(name));
            } else {
                System.err.println("troupe: " + name + " is not set here, so it is not passed on");
            }
        }
        variables.forEach((name, value) -> Locales.requireReadable("the variable " + name, name + value));
        return variables;
    }
}
