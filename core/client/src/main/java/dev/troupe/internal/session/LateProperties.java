package dev.troupe.internal.session;

import dev.troupe.internal.statics.StartingProperties;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The system properties that a driver has changed since it first sent work. A task gets a JVM that has them, but an actor
 * has its JVM already, so they travel in the context of all later work, and a call sets them. Any thread may use it.
 */
public final class LateProperties {
    /** Begins the keys of a context that are not the MDC's. Alone, it has the revision. */
    private static final String MARK = "\0";

    /**
     * All the changes so far.
     *
     * @param values null for one that has been cleared
     */
    private record Changes(long revision, Map<String, @Nullable String> values, Map<String, String> context) {}

    private final boolean isDriver;
    private volatile @Nullable JvmDefaults seen;
    private volatile Changes latest = new Changes(0, Map.of(), Map.of());

    /** What this JVM has set for its actors. */
    private final Map<String, @Nullable String> applied = new HashMap<>();

    LateProperties(boolean isDriver) {
        this.isDriver = isDriver;
    }

    private Changes current() {
        JvmDefaults known = seen;
        if (isDriver && (known == null || known.haveChanged())) {
            note();
        }
        return latest;
    }

    private synchronized void note() {
        JvmDefaults known = seen;
        JvmDefaults now = JvmDefaults.current();
        if (known != null && !known.properties().equals(now.properties())) {
            Map<String, @Nullable String> values = new HashMap<>(latest.values);
            Stream.concat(known.properties().keySet().stream(), now.properties().keySet().stream())
                    .filter(key -> !Objects.equals(
                            known.properties().get(key), now.properties().get(key)))
                    .forEach(key -> values.put(key, now.properties().get(key)));
            latest = changesOf(latest.revision + 1, values);
        }
        seen = now;
    }

    private static Changes changesOf(long revision, Map<String, @Nullable String> values) {
        Map<String, String> context = new HashMap<>(Map.of(MARK, Long.toString(revision)));
        values.forEach((key, value) -> context.put(MARK + key, value == null ? "" : "=" + value));
        return new Changes(revision, values, context);
    }

    /** Returns them by name, with null for one that has been cleared. */
    Map<String, @Nullable String> values() {
        return current().values;
    }

    Map<String, String> addTo(Map<String, String> logContext) {
        Map<String, String> late = current().context;
        if (late.isEmpty() || logContext.isEmpty()) {
            return late.isEmpty() ? logContext : late;
        }
        Map<String, String> both = new HashMap<>(logContext);
        both.putAll(late);
        return both;
    }

    /**
     * Takes them from the context of work that begins here, and returns the rest of it.
     *
     * @param sets whether the work is an actor's of the job that owns this JVM
     */
    public Map<String, String> takeFrom(Map<String, String> context, boolean sets) {
        String revision = context.isEmpty() ? null : context.get(MARK);
        if (revision == null) {
            return context;
        }
        Map<String, String> rest = new HashMap<>();
        Map<String, @Nullable String> values = new HashMap<>();
        context.forEach((key, value) -> {
            if (!key.startsWith(MARK)) {
                rest.put(key, value);
            } else if (!key.equals(MARK)) {
                values.put(key.substring(1), value.isEmpty() ? null : value.substring(1));
            }
        });
        if (Long.parseLong(revision) > latest.revision) {
            receive(changesOf(Long.parseLong(revision), values), sets);
        }
        return rest;
    }

    /** Each change is made once, so that what an actor has set since then stays. */
    private synchronized void receive(Changes changes, boolean sets) {
        if (changes.revision <= latest.revision) {
            return;
        }
        changes.values.forEach((key, value) -> {
            String before = applied.containsKey(key) ? applied.get(key) : StartingProperties.inherited(key);
            if (sets && !Objects.equals(before, value) && !StartingProperties.isSetByOption(key)) {
                var _ = value == null ? System.clearProperty(key) : System.setProperty(key, value);
                applied.put(key, value);
            }
        });
        latest = changes;
    }
}
