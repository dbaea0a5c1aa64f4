package dev.troupe.internal.codec;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.RandomAccess;
import java.util.Set;
import java.util.Vector;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * What a {@code subList} arrives as when the value also has a list with the same run of elements. The JDK does not tell
 * whether that is the list that it shows. While neither changes it makes no difference, so this can be read until then,
 * and throws rather than guess.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"})
final class Sublist extends AbstractList<@Nullable Object> implements RandomAccess {
    private static final int MAX_RUNS = 64;
    private static final String HINT =
            "; copy it with new ArrayList<>(...) before it is sent, or take the subList where it is used";

    private final @Nullable Object[] elements;
    private final List<Run> runs = new ArrayList<>();

    private record Run(List<?> list, int listSize, int offset) {}

    private Sublist(@Nullable Object[] elements) {
        this.elements = elements;
    }

    /** Links each view whose elements are a run in one of the written lists, other than the views' own copies. */
    static void link(List<List<?>> views, References written, List<Object> copies, Map<Object, Object> links) {
        Map<@Nullable Object, List<List<?>>> byFirstScalar = new HashMap<>();
        Map<@Nullable Object, List<List<?>>> byFirstObject = new IdentityHashMap<>();
        for (List<?> view : views) {
            String name = view.getClass().getName();
            if (!view.isEmpty() && name.endsWith("SubList") && !name.contains("Immutable")) {
                (isBox(view.getFirst()) ? byFirstScalar : byFirstObject)
                        .computeIfAbsent(view.getFirst(), _ -> new ArrayList<>())
                        .add(view);
            }
        }
        if (byFirstScalar.isEmpty() && byFirstObject.isEmpty()) {
            return;
        }
        Set<Object> ours = Collections.newSetFromMap(new IdentityHashMap<>());
        ours.addAll(copies);
        List<WriteContext.Suspect> lists = new ArrayList<>();
        written.forEachWritten((object, id) -> {
            if (mayBack(object) && !ours.contains(object)) {
                lists.add(new WriteContext.Suspect(id, object));
            }
        });
        lists.sort(Comparator.comparingInt(WriteContext.Suspect::id));
        for (WriteContext.Suspect each : lists) {
            List<?> list = (List<?>) each.object();
            Object[] all = list.toArray();
            for (int i = 0; i < all.length; i++) {
                for (List<?> view : (isBox(all[i]) ? byFirstScalar : byFirstObject).getOrDefault(all[i], List.of())) {
                    if (isRun(view, all, i)) {
                        ((Sublist) links.computeIfAbsent(view, _ -> new Sublist(view.toArray())))
                                .addRun(new Run(list, all.length, i));
                    }
                }
            }
        }
    }

    private static boolean mayBack(Object object) {
        return object instanceof ArrayList
                || object instanceof LinkedList
                || object instanceof Vector
                || object instanceof CopyOnWriteArrayList
                || object.getClass().getName().equals("java.util.Arrays$ArrayList");
    }

    private static boolean isRun(List<?> view, Object[] all, int offset) {
        if (offset + view.size() > all.length) {
            return false;
        }
        int i = offset;
        for (Object element : view) {
            if (!isSame(element, all[i++])) {
                return false;
            }
        }
        return true;
    }

    private void addRun(Run run) {
        if (runs.size() == MAX_RUNS) {
            throw new NotEncodableException(
                    "a subList", "it travels with a list that it may be any of many parts of" + HINT);
        }
        runs.add(run);
    }

    /** Boxes have no identity that travels. */
    private static boolean isBox(@Nullable Object value) {
        return ContainerMembers.isScalar(value) && !(value instanceof String);
    }

    private static boolean isSame(@Nullable Object a, @Nullable Object b) {
        return a == b || (isBox(a) && Objects.equals(a, b));
    }

    @Override
    public @Nullable Object get(int index) {
        Object element = elements[index];
        for (Run run : runs) {
            if (run.list.size() != run.listSize || !isSame(element, run.list.get(run.offset + index))) {
                throw new ConcurrentModificationException(
                        "this subList has travelled with a list that it may be part of, which has changed" + HINT);
            }
        }
        return element;
    }

    @Override
    public int size() {
        return elements.length;
    }

    @Override
    public @Nullable Object set(int index, @Nullable Object element) {
        throw readOnly();
    }

    @Override
    public void add(int index, @Nullable Object element) {
        throw readOnly();
    }

    @Override
    public @Nullable Object remove(int index) {
        throw readOnly();
    }

    private static UnsupportedOperationException readOnly() {
        return new UnsupportedOperationException(
                "this subList has travelled with a list that it may be part of, so it cannot be changed" + HINT);
    }
}
