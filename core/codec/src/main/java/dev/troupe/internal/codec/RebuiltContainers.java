package dev.troupe.internal.codec;

import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Watches a library's containers that their own serialization methods build anew. Such a form may leave out the
 * content, as a cache's does, or leave a view with the insides of the old container. Reading a draft back shows both.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class RebuiltContainers {
    private static final ClassValue<RebuiltContainers> OF = new ClassValue<>() {
        @Override
        protected RebuiltContainers computeValue(Class<?> type) {
            return new RebuiltContainers(type);
        }
    };

    private final Class<?> type;
    private final @Nullable Method asMap;
    private final List<Field> insides;

    /** Whether a container of this class has been seen to arrive with its content. */
    private volatile boolean keepsContent;

    /** A container in a draft. The objects that were first written by its methods have the numbers up to the end. */
    record Written(RebuiltContainers kind, Object container, int id, int endId) {}

    /** A container to look at in a draft that is read back, with those of its insides that others hold too. */
    record Unverified(Written written, Set<Object> shared) {}

    private RebuiltContainers(Class<?> type) {
        this.type = type;
        asMap = asMapOf(type);
        insides = type.getName().contains("mmutable")
                ? List.of()
                : ClassLayout.transientFields(type)
                        .filter(field -> !Modifier.isStatic(field.getModifiers()))
                        .filter(field -> !field.getType().isPrimitive() && field.trySetAccessible())
                        .toList();
    }

    /** Returns null for a class that is no such container. */
    static @Nullable RebuiltContainers of(Class<?> type) {
        return ClassLayout.isOpen(type) && ClassLayout.of(type).hasOwnMethods() && isContainerClass(type)
                ? OF.get(type)
                : null;
    }

    static boolean isContainerClass(Class<?> type) {
        return Collection.class.isAssignableFrom(type) || Map.class.isAssignableFrom(type) || asMapOf(type) != null;
    }

    /** Returns whether a class is an entry or an iterator that knows its place in such a table by a number. */
    static boolean isPosition(Class<?> type) {
        if (!Map.Entry.class.isAssignableFrom(type) && !Iterator.class.isAssignableFrom(type)) {
            return false;
        }
        List<Field> fields = GraphWalker.fieldsOf(type);
        return fields.stream().anyMatch(field -> field.getType() == int.class)
                && fields.stream()
                        .filter(field -> field.getName().startsWith("this$"))
                        .map(Field::getType)
                        .anyMatch(outer -> outer.getSimpleName().contains("Hash") && of(outer) != null);
    }

    /** Caches and multimaps are not maps, but show themselves as one. */
    private static @Nullable Method asMapOf(Class<?> type) {
        try {
            Method method = type.getMethod("asMap");
            return Map.class.isAssignableFrom(method.getReturnType()) && method.trySetAccessible() ? method : null;
        } catch (NoSuchMethodException | LinkageError e) {
            return null;
        }
    }

    private int sizeOf(@Nullable Object container) {
        try {
            return ContainerMembers.sizeOf(
                    asMap != null && type.isInstance(container) ? asMap.invoke(container) : container);
        } catch (ReflectiveOperationException | RuntimeException e) {
            return -1;
        }
    }

    /** Returns what the transient fields hold, with the collections in a table of collections. */
    private Set<Object> insidesOf(@Nullable Object container) {
        Set<Object> all = Collections.newSetFromMap(new IdentityHashMap<>());
        if (container == null || !type.isInstance(container)) {
            return all;
        }
        for (Field field : insides) {
            Object value = GraphWalker.valueOf(field, container);
            if (value != null && value != container && isStorage(value) && !follows(value, container)) {
                all.add(value);
                if (asMap != null && value instanceof Map<?, ?> table) {
                    table.values().stream().filter(Collection.class::isInstance).forEach(all::add);
                }
            }
        }
        return all;
    }

    /** A view that the container keeps, and that goes through it, follows its copy too. */
    private static boolean follows(Object view, Object container) {
        return GraphWalker.fieldsOf(view.getClass()).stream()
                .anyMatch(field -> GraphWalker.valueOf(field, view) == container);
    }

    private boolean isStorage(Object value) {
        Class<?> kind = value.getClass();
        return kind.isArray()
                ? Array.getLength(value) > 0
                : ContainerMembers.isContainer(value) || type.equals(ClassLayout.enclosingOf(kind));
    }

    /** Returns the containers of a draft that only reading it back can vouch for, or null if one has been blamed. */
    static @Nullable List<Unverified> unverified(WriteContext writing, References written) {
        if (writing.rebuilt.isEmpty()) {
            return List.of();
        }
        List<Unverified> unverified = new ArrayList<>();
        Map<Object, Written> owners = new IdentityHashMap<>();
        for (Written each : writing.rebuilt) {
            Set<Object> shared = each.kind.insidesOf(each.container);
            for (Object inside : shared) {
                boolean node = !ContainerMembers.isContainer(inside)
                        && !inside.getClass().isArray()
                        && written.idOf(inside) < 0;
                if (node && owners.computeIfAbsent(inside, _ -> each).container != each.container) {
                    writing.refuse(each.container, detaches(each));
                    return null;
                }
            }
            shared.removeIf(inside -> {
                int id = written.idOf(inside);
                return id < 0 || (id >= each.id && id < each.endId);
            });
            if (!shared.isEmpty() || (!each.kind.keepsContent && each.kind.sizeOf(each.container) > 0)) {
                unverified.add(new Unverified(each, shared));
            }
        }
        return unverified;
    }

    /** Blames the first container that has not arrived as it was, and returns whether there is one. */
    static boolean blameChanged(
            List<Unverified> unverified, WriteContext writing, References written, References read) {
        for (Unverified entry : unverified) {
            Written each = entry.written;
            Object copy = read.readObject(each.id);
            Set<Object> insides = each.kind.insidesOf(copy);
            int size = each.kind.sizeOf(each.container);
            int arrived = each.kind.sizeOf(copy);
            if (arrived >= 0 && arrived < size) {
                writing.refuse(
                        each.container,
                        "its serial form keeps " + arrived + " of its " + size + " entries; send them in an ordinary"
                                + " collection, or make it where it is used");
                return true;
            }
            each.kind.keepsContent |= size > 0;
            if (copy != each.container
                    && !entry.shared.stream()
                            .allMatch(inside -> insides.contains(read.readObject(written.idOf(inside))))
                    && isHeldApartFromItsViews(each, written)) {
                writing.refuse(each.container, detaches(each));
                return true;
            }
        }
        return false;
    }

    private static String detaches(Written each) {
        return "a view or a part of it travels with it, and would no longer follow it; copy that to an ordinary"
                + " collection, or take it from the " + each.kind.type.getSimpleName() + " where it is used";
    }

    /** A view that travels alone brings its container along, where nothing else can see the two drift apart. */
    private static boolean isHeldApartFromItsViews(Written each, References written) {
        boolean[] held = {false};
        written.forEachWritten((object, id) -> {
            boolean view = ContainerMembers.isContainer(object)
                    && object.getClass().getPackageName().equals(each.kind.type.getPackageName())
                    && ClassLayout.of(object.getClass()).isPlain();
            held[0] |= !view && (id < each.id || id >= each.endId) && leadsTo(object, each.container);
        });
        return held[0];
    }

    private static boolean leadsTo(Object object, Object target) {
        return GraphWalker.partsOf(object).stream().anyMatch(part -> part == target);
    }
}
