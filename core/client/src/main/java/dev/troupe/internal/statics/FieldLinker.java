package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.codec.ValueCodec;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.RecordComponent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a worker's static fields share the objects that the driver's do. It goes through the pattern of {@link SharedObjects}
 * and the fields side by side, and puts the first copy of each object in the place of all later ones.
 */
@SuppressWarnings("ReferenceEquality") // Identity is what it restores.
final class FieldLinker {
    private final ValueCodec codec;

    /** By the pattern's object. */
    private final IdentityHashMap<Object, Object> first = new IdentityHashMap<>();

    private final Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());

    /** The pattern's objects that are in fields which were sent. The driver may have changed one by way of those. */
    private final Set<Object> ofSent = Collections.newSetFromMap(new IdentityHashMap<>());

    /** Objects that stay where they are, and whose parts are still to be looked at. It keeps long chains off the stack. */
    private final Deque<Object> left = new ArrayDeque<>();

    private boolean inUnsent;

    FieldLinker(ValueCodec codec) {
        this.codec = codec;
    }

    /** Throws a {@link RuntimeException} if it cannot. */
    void apply(WithStatics.Value sent, ClassLoader classes) throws ReflectiveOperationException {
        String[] names = sent.path().split(Pattern.quote(SharedObjects.AND), -1);
        Object[] patterns = (Object[]) requireNonNull(codec.decode(sent.encoding()));
        List<StaticPath> paths = new ArrayList<>();
        for (int i = 0; i < names.length; i++) {
            paths.add(StaticPath.named(names[i].replace(SharedObjects.UNSENT, ""), classes));
            Object live = paths.getLast().reach();
            if (!names[i].startsWith(SharedObjects.UNSENT)) {
                ofSent.addAll(Parts.of(patterns[i]));
            }
            if (paths.getLast().isFinal() && live != null && Parts.hasIdentity(live)) {
                first.putIfAbsent(patterns[i], live);
            }
        }
        for (int i = 0; i < names.length; i++) {
            inUnsent = names[i].startsWith(SharedObjects.UNSENT);
            StaticPath path = paths.get(i);
            Object live = path.get();
            Object linked = link(patterns[i], live);
            for (Object next = left.poll(); next != null; next = left.poll()) {
                var _ = linkParts(next, requireNonNull(first.get(next)));
            }
            if (linked != live) {
                if (path.isFinal() && path.fields().size() == 1) {
                    throw new IllegalStateException(StaticPath.shown(path.name()) + " is final, and so is its content");
                }
                path.assign(linked);
            }
        }
    }

    /** Returns what belongs where the worker now has a value. */
    private @Nullable Object link(@Nullable Object pattern, @Nullable Object live) throws ReflectiveOperationException {
        if (pattern == null || live == null || Parts.isScalar(live) || !areOfAKind(pattern, live)) {
            return live;
        } else if (!Parts.hasIdentity(live)) {
            return Plans.isLocal(live.getClass()) || !visited.add(pattern)
                    ? first.getOrDefault(pattern, live)
                    : rebuild(pattern, live);
        }
        Object known = first.computeIfAbsent(pattern, _ -> live);
        if (known == live && visited.add(pattern)) {
            if (inUnsent && ofSent.contains(pattern) && !areAlike(pattern, live)) {
                Contents.replacePart(live, pattern);
            }
            left.add(pattern);
        }
        // Otherwise work has put another object there.
        return known == live || areAlike(live, pattern) || areAlike(live, known) ? known : live;
    }

    private Object rebuild(Object pattern, Object live) throws ReflectiveOperationException {
        Object linked = linkParts(pattern, live);
        first.put(pattern, linked);
        return linked;
    }

    private static boolean areOfAKind(Object pattern, Object live) {
        return pattern.getClass() == live.getClass()
                || Stream.of(Map.class, List.class, Set.class)
                        .anyMatch(kind -> kind.isInstance(pattern) && kind.isInstance(live));
    }

    private boolean areAlike(Object one, Object other) {
        return Objects.equals(Additions.identityOf(one, codec), Additions.identityOf(other, codec));
    }

    /** Returns the object itself, unless it cannot be changed and needs to be. */
    @SuppressWarnings("unchecked")
    private Object linkParts(Object pattern, Object live) throws ReflectiveOperationException {
        return switch (live) {
            case Map<?, ?> map -> linkMap((Map<?, ?>) pattern, (Map<@Nullable Object, @Nullable Object>) map);
            case Collection<?> all -> linkCollection((Collection<?>) pattern, (Collection<@Nullable Object>) all);
            case Object[] array -> {
                for (int i = 0; i < Math.min(array.length, ((Object[]) pattern).length); i++) {
                    Object linked = link(((Object[]) pattern)[i], array[i]);
                    if (linked != array[i]) {
                        Arrays.fill(array, i, i + 1, linked);
                    }
                }
                yield live;
            }
            case AtomicReference<?> reference -> {
                Object before = reference.get();
                ((AtomicReference<@Nullable Object>) reference)
                        .compareAndSet(before, link(((AtomicReference<?>) pattern).get(), before));
                yield live;
            }
            case Optional<?> optional ->
                Optional.ofNullable(link(((Optional<?>) pattern).orElse(null), optional.orElse(null)));
            default -> linkFields(pattern, live);
        };
    }

    private Object linkFields(Object pattern, Object live) throws ReflectiveOperationException {
        Map<String, @Nullable Object> components = new HashMap<>();
        boolean differs = false;
        for (Field field : Parts.fieldsOf(live)) {
            Object before = field.get(live);
            Object linked = link(field.get(pattern), before);
            components.put(field.getName(), linked);
            if (linked != before && live instanceof Record) {
                differs = true;
            } else if (linked != before) {
                field.set(live, linked);
            }
        }
        if (!differs) {
            return live;
        }
        List<RecordComponent> parts = List.of(live.getClass().getRecordComponents());
        Constructor<?> canonical = live.getClass()
                .getDeclaredConstructor(
                        parts.stream().map(RecordComponent::getType).toArray(Class<?>[]::new));
        canonical.setAccessible(true);
        return canonical.newInstance(
                parts.stream().map(part -> components.get(part.getName())).toArray());
    }

    /** Returns for each of the worker's elements the one in the pattern that has its content, or null. */
    private List<@Nullable Object> matched(Collection<?> patterns, List<@Nullable Object> live) {
        Map<@Nullable Object, List<@Nullable Object>> byContent = new HashMap<>();
        patterns.forEach(each -> byContent
                .computeIfAbsent(Additions.identityOf(each, codec), _ -> new ArrayList<>())
                .add(each));
        List<@Nullable Object> matches = new ArrayList<>();
        for (Object each : live) {
            List<@Nullable Object> alike = byContent.getOrDefault(Additions.identityOf(each, codec), List.of());
            matches.add(alike.isEmpty() ? null : alike.removeFirst());
        }
        return matches;
    }

    private List<@Nullable Object> linkAll(List<?> patterns, List<@Nullable Object> live)
            throws ReflectiveOperationException {
        List<@Nullable Object> linked = new ArrayList<>();
        for (int i = 0; i < live.size(); i++) {
            linked.add(link(i < patterns.size() ? patterns.get(i) : null, live.get(i)));
        }
        return linked;
    }

    private static boolean areSame(List<?> one, List<?> other) {
        return IntStream.range(0, one.size()).allMatch(i -> one.get(i) == other.get(i));
    }

    private Object linkCollection(Collection<?> pattern, Collection<@Nullable Object> live)
            throws ReflectiveOperationException {
        List<@Nullable Object> before = new ArrayList<>(live);
        List<@Nullable Object> linked =
                linkAll(live instanceof List ? new ArrayList<>(pattern) : matched(pattern, before), before);
        if (areSame(before, linked)) {
            return live;
        } else if (!Parts.hasIdentity(live)) {
            return live instanceof Set
                    ? Collections.unmodifiableSet(new LinkedHashSet<>(linked))
                    : Collections.unmodifiableList(linked);
        }
        Contents.replace(live, linked);
        return live;
    }

    private Object linkMap(Map<?, ?> pattern, Map<@Nullable Object, @Nullable Object> live)
            throws ReflectiveOperationException {
        List<@Nullable Object> keys = new ArrayList<>(live.keySet());
        List<@Nullable Object> values = new ArrayList<>(live.values());
        List<@Nullable Object> matches = matched(pattern.keySet(), keys);
        List<@Nullable Object> linkedKeys = linkAll(matches, keys);
        List<@Nullable Object> linkedValues = linkAll(
                matches.stream()
                        .map(key -> key == null ? null : pattern.get(key))
                        .toList(),
                values);
        if (areSame(keys, linkedKeys) && areSame(values, linkedValues)) {
            return live;
        }
        Map<@Nullable Object, @Nullable Object> target = Parts.hasIdentity(live) ? live : new LinkedHashMap<>();
        if (!areSame(keys, linkedKeys)) {
            target.clear();
        }
        for (int i = 0; i < keys.size(); i++) {
            target.put(linkedKeys.get(i), linkedValues.get(i));
        }
        return target == live ? live : Collections.unmodifiableMap(target);
    }
}
