package dev.troupe.internal.spi;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Objects that must not be copied to another process, though they could be, such as a container's beans. */
public final class Unsendable {
    /** Returns what an object is and what to do instead, or null if it may travel. */
    public interface Rule {
        @Nullable
        Refusal of(Object value);
    }

    public record Refusal(String what, String why) {}

    private static final List<Rule> RULES = new CopyOnWriteArrayList<>();

    private Unsendable() {}

    /** Returns what takes the rule back. */
    public static Runnable add(Rule rule) {
        RULES.add(rule);
        return () -> RULES.remove(rule);
    }

    public static @Nullable Refusal refusalOf(@Nullable Object value) {
        for (Rule rule : RULES) {
            Refusal refusal = value == null ? null : rule.of(value);
            if (refusal != null) {
                return refusal;
            }
        }
        return null;
    }
}
