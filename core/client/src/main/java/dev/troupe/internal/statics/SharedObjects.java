package dev.troupe.internal.statics;

import dev.troupe.SerializationException;
import dev.troupe.internal.code.ClassFiles;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.statics.WithStatics.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the static fields that have an object in common. Each travels apart, so they are also sent together, as the pattern
 * by which a {@link FieldLinker} joins them again. Any thread may use it.
 */
final class SharedObjects {
    private static final int MOST_KNOWN = 100;

    /** Begins the name of a path whose value is not sent, as the worker's initializer makes it. */
    static final String UNSENT = "?";

    static final String AND = "+";

    private record Key(List<String> paths, List<String> digests) {}

    private final ValueCodec codec;
    private final Map<Key, Optional<Value>> known = new ConcurrentHashMap<>();

    SharedObjects(ValueCodec codec) {
        this.codec = codec;
    }

    /** Takes the values that travel for a plan, and a test of whether a worker would fill a path in its own way. */
    Optional<Value> patternOf(Plans.Plan plan, List<Value> sent, Predicate<StaticPath> isFilledByWork) {
        if (sent.isEmpty() || plan.objects().size() < 2) {
            return Optional.empty();
        }
        List<String> digests = new ArrayList<>();
        for (Value each : sent) {
            digests.add(each.path());
            digests.add(each.digest());
        }
        Key key = new Key(List.copyOf(plan.objects().keySet()), digests);
        Optional<Value> pattern = known.get(key);
        if (pattern == null) {
            try {
                pattern = find(plan, sent, isFilledByWork, digests);
            } catch (ConcurrentModificationException _) {
                return Optional.empty(); // Another thread is changing one, so there is no saying what it shares.
            }
            if (known.size() >= MOST_KNOWN) {
                known.clear();
            }
            known.put(key, pattern);
        }
        return pattern;
    }

    private Optional<Value> find(
            Plans.Plan plan, List<Value> sent, Predicate<StaticPath> isFilledByWork, List<String> digests) {
        Map<String, Set<Object>> changed = new HashMap<>();
        for (Value each : sent) {
            StaticPath path = plan.objects().get(each.path());
            Set<Object> parts = path == null || !path.exists() ? Set.of() : objectsIn(path);
            if (!parts.isEmpty()) {
                changed.put(each.path(), parts);
            }
        }
        List<String> names = new ArrayList<>();
        List<@Nullable Object> values = new ArrayList<>();
        Set<String> touched = new HashSet<>();
        for (Map.Entry<String, StaticPath> each : changed.isEmpty()
                ? Map.<String, StaticPath>of().entrySet()
                : plan.objects().entrySet()) {
            String name = each.getKey();
            StaticPath path = each.getValue();
            if (changed.keySet().stream().noneMatch(other -> name.startsWith(other + "/"))
                    && names.stream().noneMatch(other -> (UNSENT + name).startsWith(other + "/"))
                    && ClassFiles.isInitialized(path.fields().getFirst().getDeclaringClass())
                    && path.exists()
                    && (changed.containsKey(name) || !isFilledByWork.test(path))) {
                Set<Object> parts = changed.containsKey(name) ? changed.get(name) : objectsIn(path);
                List<String> partners = changed.keySet().stream()
                        .filter(other -> !(other + "/").startsWith(name + "/")
                                && !Collections.disjoint(parts, changed.get(other)))
                        .toList();
                if (changed.containsKey(name) || partners.isEmpty()) {
                    touched.addAll(partners);
                } else if (canTravel(path)) {
                    touched.addAll(partners);
                    names.add(UNSENT + name);
                    values.add(path.get());
                }
            }
        }
        plan.objects().forEach((name, path) -> {
            if (touched.contains(name)) {
                names.add(name);
                values.add(path.get());
            }
        });
        if (names.isEmpty()) {
            return Optional.empty();
        }
        Encoded encoded = codec.encode(values.toArray());
        return Optional.of(new Value(
                String.join(AND, names),
                encoded.toBytes(),
                encoded.handles(),
                ReceivedStatics.digestOf(String.join(AND, digests), codec),
                false,
                WithStatics.Mode.PATTERN));
    }

    private static Set<Object> objectsIn(StaticPath path) {
        Set<Object> parts = Parts.of(path.get());
        parts.removeIf(part -> !Parts.hasIdentity(part));
        return parts;
    }

    private boolean canTravel(StaticPath path) {
        try {
            var _ = codec.encode(path.get());
            return true;
        } catch (SerializationException _) {
            return false; // The paths that lead on from it may.
        }
    }
}
