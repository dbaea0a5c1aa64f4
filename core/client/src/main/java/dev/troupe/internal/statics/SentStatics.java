package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Plans.Plan;
import dev.troupe.internal.statics.Plans.Read;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a process's functions with the static fields that they need: in a driver those that it has changed, and in a
 * worker those that it was sent. A JVM has one value for all its tasks, so a field may have only one in a job. Any thread may use it.
 */
public final class SentStatics {
    private static final int MOST_PLANS = 10_000;
    private static final String ADVICE = "copy it to a local variable, and use that in the function";

    /** How long work outlasts its submission, and where it runs. */
    public enum Kind {
        /** A task, or a call to an actor. */
        WORK,
        /** The constructor of an actor that other jobs may call. */
        LASTING,
        /** A call to an entity, which has static fields of its own. */
        GUEST
    }

    /**
     * An encoded function.
     *
     * @param shared a static field that it reads and only other work writes, if there is any
     */
    public record Sent(
            Encoded encoded, boolean hasStatics, @Nullable String shared) {}

    private record Key(Set<Class<?>> classes, boolean lasting) {}

    private final ValueCodec codec;
    private final boolean isDriver;

    /** By {@link Key}, or for a lone lambda of a task by its class. */
    private final Map<Object, Plan> known = new ConcurrentHashMap<>();

    private final Map<String, String> digests = new ConcurrentHashMap<>();
    private final Map<Field, Optional<Predicate<@Nullable Object>>> changes = new ConcurrentHashMap<>();

    /** Guarded by itself. */
    private final Plans plans = new Plans();

    public SentStatics(ValueCodec codec, boolean isDriver) {
        this.codec = codec;
        this.isDriver = isDriver;
    }

    /** Throws {@link SerializationException} if the function, or a field that it needs, cannot travel. */
    public Sent encode(Object function, Kind kind) {
        if (!isDriver && (ReceivedStatics.isEmpty() || codec.peer().isPresent())) {
            return new Sent(codec.encode(function), false, null);
        }
        List<Object> examples = new ArrayList<>(4);
        Encoded plain = codec.encode(function, examples);
        Plan plan = planFor(examples, kind == Kind.LASTING);
        if (plan.reads().isEmpty()) {
            return new Sent(plain, false, null);
        }
        List<WithStatics.Value> values = new ArrayList<>();
        String whole = "/";
        for (Read read : plan.reads()) {
            String digest = read.name().startsWith(whole) || (kind == Kind.GUEST && !read.direct())
                    ? null
                    : isDriver ? digestIfChanged(read) : ReceivedStatics.digestOf(read.name());
            if (digest != null) {
                values.add(new WithStatics.Value(read.name(), read.path().get(), digest, read.direct()));
                whole = read.name() + "/";
            }
        }
        return values.isEmpty()
                ? new Sent(plain, false, plan.shared())
                : new Sent(codec.encode(new WithStatics(values, function)), true, plan.shared());
    }

    private Plan planFor(List<Object> examples, boolean lasting) {
        Object key = examples.size() == 1 && !lasting ? examples.getFirst().getClass() : keyOf(examples, lasting);
        Set<Class<?>> met = codec.classesMet();
        Plan plan = known.get(key);
        if (plan == null || plan.classesMet() != met.size()) {
            synchronized (plans) {
                plan = plans.of(examples, lasting, met);
            }
            if (known.size() >= MOST_PLANS) {
                known.clear();
            }
            known.put(key, plan);
        }
        return plan;
    }

    private static Key keyOf(List<Object> examples, boolean lasting) {
        Class<?>[] classes = new Class<?>[examples.size()];
        for (int i = 0; i < classes.length; i++) {
            classes[i] = examples.get(i).getClass();
        }
        return new Key(Set.of(classes), lasting);
    }

    private @Nullable String digestIfChanged(Read read) {
        StaticPath path = read.path();
        Optional<Predicate<@Nullable Object>> change = changes.get(path.last());
        if ((change != null && change.isEmpty())
                || !ClassFiles.isInitialized(path.fields().getFirst().getDeclaringClass())
                || !path.exists()) {
            return null;
        }
        Object value = path.get();
        if (change == null) {
            change = changeOf(path, value);
        }
        String sent = digests.get(read.name());
        if (sent == null && (change.isEmpty() || !change.get().test(value))) {
            return null;
        }
        if (value instanceof RandomGenerator) {
            throw refusal(read, "each worker would draw the same numbers from its copy; give each task a seed", null);
        } else if (path.isFinal() && !Contents.canBeReplaced(value)) {
            throw refusal(read, "workers make their own; set it up in its class's initializer", null);
        }
        String digest;
        try {
            digest = ReceivedStatics.digestOf(value, codec);
        } catch (SerializationException e) {
            throw refusal(read, "its value cannot travel: " + e.getMessage(), e);
        }
        sent = digests.putIfAbsent(read.name(), digest);
        if (sent != null && !sent.equals(digest)) {
            throw refusal(
                    read,
                    "earlier work was sent another value of it, and a JVM has one for all its tasks; " + ADVICE,
                    null);
        }
        return digest;
    }

    private Optional<Predicate<@Nullable Object>> changeOf(StaticPath path, @Nullable Object value) {
        Field field = path.last();
        synchronized (plans) {
            // The code that submits the work may be what sets the field.
            StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE).forEach(frame -> {
                if (plans.code.has(frame.getDeclaringClass())) {
                    plans.code.add(frame.getDeclaringClass());
                }
            });
            boolean fixed = path.isFinal()
                    && Modifier.isStatic(field.getModifiers())
                    && (value == null || value.getClass().getName().startsWith("java.util.ImmutableCollections"));
            Optional<Predicate<@Nullable Object>> change =
                    Optional.ofNullable(fixed ? null : plans.writers.changeOf(field));
            changes.put(field, change);
            return change;
        }
    }

    private static SerializationException refusal(Read read, String why, @Nullable Throwable cause) {
        return new SerializationException(
                "the function reads the static field " + StaticPath.shown(read.name())
                        + ", which this program changes, and " + why,
                cause);
    }
}
