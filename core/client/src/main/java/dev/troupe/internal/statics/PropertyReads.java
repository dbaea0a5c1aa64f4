package dev.troupe.internal.statics;

import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;

/** Finds the names of the system properties that work could read. */
final class PropertyReads {
    private static final Pattern READING = Pattern.compile(
            "java/lang/(System\\.getPropert(y|ies)|Integer\\.getInteger|Long\\.getLong|Boolean\\.getBoolean)\\(.*");

    private PropertyReads() {}

    /** A name may pass through helpers, so any text counts in work that reads a property. */
    static Set<String> of(Reach all) {
        Set<String> texts = new HashSet<>();
        boolean reads = false;
        for (Routine routine : all.routines) {
            texts.addAll(routine.uses().texts());
            for (Routine.Call call : routine.uses().calls()) {
                reads |= call.signature().startsWith("get")
                        && READING.matcher(call.owner() + "." + call.signature())
                                .matches();
            }
        }
        return reads ? texts : Set.of();
    }
}
