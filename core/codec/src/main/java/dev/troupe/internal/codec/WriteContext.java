package dev.troupe.internal.codec;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What is known about one value while it is written. Some things show only once a draft has been written, or has
 * failed. They are noted here, and the value is written again.
 */
@SuppressWarnings({"ReferenceEquality", "IdentityHashMapUsage"}) // Users' objects are told apart by identity.
final class WriteContext {
    /** After this many drafts, a field is left out wherever it holds an object of a class that has failed in it. */
    private static final int EXACT_OMISSIONS = 64;

    final int maxDepth;

    /** Sees each object that is held in a field, and gives what to write in its place. */
    final @Nullable UnaryOperator<@Nullable Object> filter;

    final @Nullable FunctionSnapshot snapshot;
    final List<Handle> handles = new ArrayList<>();

    /** How many bytes each handle's token has. */
    final List<Integer> tokenBytes = new ArrayList<>();

    /** The views and buffers that this draft has copied, though what they show may be in the value too. */
    final List<Object> views = new ArrayList<>();

    /** The copies that were written for them. */
    final List<Object> copies = new ArrayList<>();

    /** The objects, by number, that only a rehearsal can show to arrive whole. */
    final List<Suspect> suspects = new ArrayList<>();

    final List<RebuiltContainers.Written> rebuilt = new ArrayList<>(0);

    /** The objects whose hash codes will not be those of their equals in another process. */
    final List<Object> fixedHashes = new ArrayList<>(0);

    /** Whether to leave out all {@link ExtraFields}, for an exception that is too large with them. */
    boolean lean;

    /** What to write for each view whose backing is in the value. Null until that has been looked for. */
    @Nullable
    Map<Object, Object> links;

    /** The class of the nearest object of the user's that leads to the one being written. */
    @Nullable
    Class<?> owner;

    /** Whether the object being written is reached through one of {@link ExtraFields}. */
    boolean optional;

    private final List<Omission> omissions = new ArrayList<>();
    private @Nullable Set<Enum<?>> mentioned;
    private @Nullable Object blamed;
    private String blame = "";

    record Suspect(int id, Object object) {}

    private record Omission(Field field, Object value, boolean wholeClass) {}

    WriteContext(int maxDepth, @Nullable UnaryOperator<@Nullable Object> filter, @Nullable FunctionSnapshot snapshot) {
        this.maxDepth = maxDepth;
        this.filter = filter;
        this.snapshot = snapshot;
    }

    void startAgain() {
        handles.clear();
        tokenBytes.clear();
        views.clear();
        copies.clear();
        suspects.clear();
        rebuilt.clear();
        fixedHashes.clear();
        mentioned = null;
        owner = null;
        optional = false;
    }

    @Nullable
    Object linkOf(Object view) {
        return links == null ? null : links.get(view);
    }

    /** Returns whether the fields of a constant are due. An exception is better off without them. */
    boolean isFirstMention(Enum<?> constant) {
        mentioned = mentioned != null ? mentioned : new HashSet<>();
        return filter == null && mentioned.add(constant);
    }

    int omissions() {
        return omissions.size();
    }

    void omit(Field field, Object value) {
        omissions.add(new Omission(field, value, omissions.size() >= EXACT_OMISSIONS));
    }

    boolean omits(Field field, Object value) {
        for (Omission each : omissions) {
            if (each.value == value
                    || (each.wholeClass && each.field.equals(field) && each.value.getClass() == value.getClass())) {
                return true;
            }
        }
        return false;
    }

    /** Has the next draft refuse an object, and so find the way to it. Returns false if that has been tried. */
    boolean blame(Object object, String why) {
        boolean fresh = blamed != object;
        blamed = object;
        blame = why;
        return fresh;
    }

    /** Like {@link #blame}, but throws if that has been tried. */
    void refuse(Object object, String why) {
        if (!blame(object, why)) {
            throw new NotEncodableException(object.getClass().getName(), why);
        }
    }

    boolean hasBlame() {
        return blamed != null;
    }

    void checkBlame(Object object) {
        if (object == blamed) {
            throw new NotEncodableException(object.getClass().getName(), blame);
        }
    }
}
