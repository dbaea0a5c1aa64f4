package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The fields of one class as a peer has them, whose version has more or fewer. One that the writer lacks has its default. */
final class PeerFields implements ClassLevel {
    private final List<Field> own;
    private final List<CallerVersion.StoredField> theirs;

    /** For each of theirs, its place among our own, or -1. */
    private final int[] places;

    private final List<Field> added;
    private final PartialValues partialValues;

    /** Empty if the peer lacks no field. */
    private final String shape;

    /** What the fields that the peer lacks have in an object that it sends; null until it is needed. */
    private @Nullable List<@Nullable Object> defaults;

    PeerFields(List<Field> own, List<CallerVersion.StoredField> theirs, CallerVersion peer) {
        partialValues = peer.partialValues();
        this.own = own;
        this.theirs = theirs;
        List<String> names = own.stream().map(Field::getName).toList();
        places = theirs.stream().mapToInt(field -> names.indexOf(field.name())).toArray();
        added = own.stream()
                .filter(field -> theirs.stream().noneMatch(each -> each.name().equals(field.getName())))
                .toList();
        shape = added.isEmpty()
                ? ""
                : theirs.stream()
                        .map(CallerVersion.StoredField::name)
                        .sorted()
                        .collect(Collectors.joining(
                                ", ", added.getFirst().getDeclaringClass().getName() + "(", ")"));
    }

    /** Returns a class's layout for a peer. A record's stays as it is. */
    static ClassLayout layoutFor(Class<?> type, CallerVersion peer) {
        ClassLayout layout = ClassLayout.of(type);
        if (ClassLayout.hierarchy(type)
                        .allMatch(level -> peer.otherFields(level).isEmpty())
                || layout.form() instanceof ClassLayout.Components) {
            return layout;
        } else if (!layout.isPlain()) {
            throw new SerializationException("the actor's JVM has another version of the class " + type.getName()
                    + " than its caller: it has other fields, and a serialized form of its own");
        }
        ClassLayout.Levels form = (ClassLayout.Levels) layout.form();
        List<ClassLevel> levels = new ArrayList<>();
        for (ClassLevel each : form.levels()) {
            FieldLevel level = (FieldLevel) each;
            levels.add(peer.otherFields(level.level)
                    .<ClassLevel>map(fields -> new PeerFields(level.fields, fields, peer))
                    .orElse(level));
        }
        return new ClassLayout(new ClassLayout.Levels(levels, form.extra(), form.constructor(), false), null, null);
    }

    @Override
    public void write(GraphKryo graph, Output output, Object object) throws IllegalAccessException {
        if (!added.isEmpty() && wouldLoseAValue(object)) {
            partialValues.sending(shape);
        }
        for (int i = 0; i < places.length; i++) {
            if (places[i] >= 0) {
                FieldLevel.writeField(graph, output, own.get(places[i]), object);
            } else {
                Class<?> primitive = Class.forPrimitiveName(theirs.get(i).type());
                graph.writeClassAndObject(
                        output, primitive == null ? null : Array.get(Array.newInstance(primitive, 1), 0));
            }
        }
    }

    private boolean wouldLoseAValue(Object object) throws IllegalAccessException {
        if (defaults == null) {
            defaults = defaultsFor(object.getClass());
        }
        for (int i = 0; i < added.size(); i++) {
            Object value = added.get(i).get(object);
            Object restored = defaults.get(i);
            // A collection that is null comes back empty.
            if (!Objects.deepEquals(value, restored)
                    && !(value == null && Objects.equals(restored, defaultOf(added.get(i))))) {
                return true;
            }
        }
        return false;
    }

    private List<@Nullable Object> defaultsFor(Class<?> type) throws IllegalAccessException {
        Object fresh;
        try {
            fresh = type.isRecord() ? null : freshOf(type);
        } catch (ReflectiveOperationException _) {
            // No object of this class can be read from the peer, so none can come back.
            fresh = null;
        }
        List<@Nullable Object> values = new ArrayList<>();
        for (Field field : added) {
            values.add(fresh == null ? defaultOf(field) : field.get(fresh));
        }
        return values;
    }

    private static @Nullable Object freshOf(Class<?> type) throws ReflectiveOperationException {
        for (Constructor<?> each : type.getDeclaredConstructors()) {
            if (each.getParameterCount() == 0 && each.trySetAccessible()) {
                return each.newInstance();
            }
        }
        return null;
    }

    /** Asks once for each value, as the answer may come from the storage. */
    private void checkWhole(ReadContext reading) {
        if (reading.whole == null) {
            reading.whole = new HashSet<>();
        }
        if (!reading.whole.contains(this) && partialValues.mayBePartial(shape)) {
            throw new SerializationException(
                    "the caller's version of the class "
                            + added.getFirst().getDeclaringClass().getName() + " lacks the fields "
                            + added.stream().map(Field::getName).toList()
                            + ", so an object that it was sent and now sends back would lose their values; run the newer program");
        }
        reading.whole.add(this);
    }

    private static @Nullable Object defaultOf(Field field) {
        Class<?> type = field.getType();
        return type == List.class
                ? List.of()
                : type == Set.class ? Set.of() : type == Map.class ? Map.of() : FieldLevel.zeroOf(field);
    }

    /** Returns a value for each of our own fields. */
    @Nullable
    Object[] readAll(GraphKryo graph, Input input) {
        if (!added.isEmpty() && graph.reading().draft == null) {
            checkWhole(graph.reading());
        }
        @Nullable Object[] values = own.stream().map(PeerFields::defaultOf).toArray();
        for (int place : places) {
            Object value = graph.readClassAndObject(input);
            if (place >= 0) {
                values[place] = value;
            }
        }
        return values;
    }

    @Override
    public void read(GraphKryo graph, Input input, Object object) throws ReflectiveOperationException {
        @Nullable Object[] values = readAll(graph, input);
        for (int i = 0; i < values.length; i++) {
            own.get(i).set(object, values[i]);
        }
        Object fresh = added.isEmpty() ? null : freshOf(object.getClass());
        if (fresh != null) {
            for (Field field : added) {
                field.set(object, field.get(fresh));
            }
        }
    }
}
