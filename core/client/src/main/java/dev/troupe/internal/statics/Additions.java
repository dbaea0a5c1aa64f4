package dev.troupe.internal.statics;

import dev.troupe.internal.codec.ValueCodec;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Brings a driver's changes to a container that work fills too, and keeps what the work has put there. */
final class Additions {
    private final ValueCodec codec;

    Additions(ValueCodec codec) {
        this.codec = codec;
    }

    static boolean suit(@Nullable Object value) {
        return value instanceof Map
                || value instanceof Collection
                || (value != null && value.getClass().isArray());
    }

    /**
     * Throws a {@link RuntimeException} if it cannot.
     *
     * @param before what the driver had when it last sent it, or null if it was empty
     */
    @SuppressWarnings("unchecked")
    void apply(Object live, @Nullable Object before, Object now) {
        switch (live) {
            case Map<?, ?> map ->
                applyToMap(
                        (Map<Object, @Nullable Object>) map,
                        before == null ? new HashMap<>() : (Map<?, ?>) before,
                        (Map<?, ?>) now);
            case Collection<?> all ->
                applyToCollection(
                        (Collection<@Nullable Object>) all,
                        before == null ? List.of() : (Collection<?>) before,
                        (Collection<?>) now);
            default -> {
                Object earlier = before == null
                        ? Array.newInstance(now.getClass().componentType(), Array.getLength(now))
                        : before;
                for (int i = 0; i < Math.max(Array.getLength(now), Array.getLength(live)); i++) {
                    if (!areAlike(Array.get(earlier, i), Array.get(now, i))) {
                        Array.set(live, i, Array.get(now, i));
                    }
                }
            }
        }
    }

    private void applyToMap(Map<Object, @Nullable Object> live, Map<?, ?> before, Map<?, ?> now) {
        Map<@Nullable Object, @Nullable Object> earlier = new HashMap<>();
        before.forEach((key, value) -> earlier.put(identityOf(key, codec), value));
        Map<@Nullable Object, Object> liveKeys = new HashMap<>();
        new ArrayList<>(live.keySet()).forEach(key -> liveKeys.put(identityOf(key, codec), key));
        now.forEach((key, value) -> {
            Object identity = identityOf(key, codec);
            boolean isNew = !earlier.containsKey(identity);
            if (!areAlike(earlier.remove(identity), value) || isNew) {
                live.put(liveKeys.getOrDefault(identity, key), value);
            }
        });
        earlier.keySet().stream()
                .filter(liveKeys::containsKey)
                .map(liveKeys::get)
                .forEach(live::remove);
    }

    private void applyToCollection(Collection<@Nullable Object> live, Collection<?> before, Collection<?> now) {
        Map<@Nullable Object, Integer> earlier = new HashMap<>();
        before.forEach(each -> earlier.merge(identityOf(each, codec), 1, Integer::sum));
        List<@Nullable Object> added = new ArrayList<>();
        for (Object each : now) {
            if (earlier.merge(identityOf(each, codec), -1, Integer::sum) < 0) {
                added.add(each);
            }
        }
        if (live instanceof List
                && !areAlike(
                        new ArrayList<>(before),
                        new ArrayList<>(new ArrayList<>(now).subList(0, now.size() - added.size())))) {
            // The order matters, and it is not only the end that has changed.
            if (!areAlike(new ArrayList<>(before), new ArrayList<>(live))) {
                throw new IllegalStateException(
                        "both the driver and work have changed it; pass it to the function instead");
            }
            Contents.replace(live, now);
            return;
        }
        if (earlier.values().stream().anyMatch(count -> count > 0)) {
            live.removeIf(each -> earlier.merge(identityOf(each, codec), -1, Integer::sum) >= 0);
        }
        live.addAll(added);
    }

    private boolean areAlike(@Nullable Object one, @Nullable Object other) {
        return Objects.deepEquals(one, other) || Objects.equals(identityOf(one, codec), identityOf(other, codec));
    }

    /** Returns what is equal for a value and its copy. */
    static @Nullable Object identityOf(@Nullable Object value, ValueCodec codec) {
        return value == null
                        || value instanceof String
                        || value instanceof Enum
                        || value instanceof Class
                        || (value instanceof Number && !Contents.canBeReplaced(value))
                ? value
                : Set.of(ReceivedStatics.digestOf(value, codec));
    }
}
