package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.Plans.Read;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** The static fields that a driver has changed. A JVM has one value for all its tasks, so each may have only one in a job. Any thread may use it. */
final class ChangedFields {
    /** @param examples an object of each class in the value, whose code may read further fields */
    record Change(WithStatics.Value value, List<Object> examples) {}

    private final ValueCodec codec;
    private final Plans plans;
    private final Map<String, Change> sent = new ConcurrentHashMap<>();
    private final Map<Field, Optional<Predicate<@Nullable Object>>> tests = new ConcurrentHashMap<>();

    ChangedFields(ValueCodec codec, Plans plans) {
        this.codec = codec;
        this.plans = plans;
    }

    /** Returns null if a worker has the right value by itself. Throws if it cannot be given one. */
    @Nullable
    Change of(Read read) {
        StaticPath path = read.path();
        Optional<Predicate<@Nullable Object>> test = tests.get(path.last());
        if ((test != null && test.isEmpty())
                || !ClassFiles.isInitialized(path.fields().getFirst().getDeclaringClass())
                || !path.exists()) {
            return null;
        }
        Object value = path.get();
        if (test == null) {
            test = Optional.ofNullable(plans.changeOf(path, value));
            tests.put(path.last(), test);
        }
        Change first = sent.get(read.name());
        if (first == null ? test.isEmpty() || !test.get().test(value) : read.maintained()) {
            return first;
        } else if (value instanceof RandomGenerator) {
            throw refusal(read, "each worker would draw the same numbers from its copy; give each task a seed", null);
        } else if (path.isFinal() && !Contents.canBeReplaced(value)) {
            throw refusal(read, "workers make their own; set it up in its class's initializer", null);
        }
        Change now = copy(read, value, first);
        first = sent.computeIfAbsent(read.name(), _ -> now);
        if (!first.value.digest().equals(now.value.digest())) {
            throw refusal(
                    read,
                    "earlier work was sent another value of it, and a JVM has one for all its tasks; copy it to a local"
                            + " variable, and use that in the function",
                    null);
        }
        return first;
    }

    private Change copy(Read read, @Nullable Object value, @Nullable Change first) {
        try {
            List<Object> examples = new ArrayList<>();
            Encoded encoded = codec.encode(value, first == null ? examples : null);
            byte[] bytes = encoded.toBytes();
            if (first != null && Arrays.equals(bytes, first.value.encoding())) {
                return first;
            }
            String digest = ReceivedStatics.digestOf(value, codec);
            return new Change(new WithStatics.Value(read.name(), bytes, encoded.handles(), digest, false), examples);
        } catch (SerializationException e) {
            throw refusal(read, "its value cannot travel: " + e.getMessage(), e);
        }
    }

    private static SerializationException refusal(Read read, String why, @Nullable Throwable cause) {
        return new SerializationException(
                "the function reads the static field " + StaticPath.shown(read.name())
                        + ", which this program changes, and " + why,
                cause);
    }
}
