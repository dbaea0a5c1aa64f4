package dev.troupe.internal.codec;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The fields of one class as a peer has them, whose version has more or fewer. One that the writer lacks has its default. */
final class PeerFields implements ClassLevel {
    private final List<Field> own;
    private final List<CallerVersion.StoredField> theirs;

    /** For each of theirs, its place among our own, or -1. */
    private final int[] places;

    private final List<Field> added;
    private final Set<Class<?>> sentInPart;

    PeerFields(List<Field> own, List<CallerVersion.StoredField> theirs, CallerVersion peer) {
        sentInPart = peer.sentInPart();
        this.own = own;
        this.theirs = theirs;
        List<String> names = own.stream().map(Field::getName).toList();
        places = theirs.stream().mapToInt(field -> names.indexOf(field.name())).toArray();
        added = own.stream()
                .filter(field -> theirs.stream().noneMatch(each -> each.name().equals(field.getName())))
                .toList();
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
        for (Field field : added) {
            Object value = field.get(object);
            if (value != null && !value.equals(defaultOf(field))) {
                sentInPart.add(field.getDeclaringClass());
            }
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

    private static @Nullable Object defaultOf(Field field) {
        Class<?> type = field.getType();
        return type == List.class
                ? List.of()
                : type == Set.class ? Set.of() : type == Map.class ? Map.of() : FieldLevel.zeroOf(field);
    }

    /** Returns a value for each of our own fields. */
    @Nullable
    Object[] readAll(GraphKryo graph, Input input) {
        Class<?> type = added.isEmpty() ? null : added.getFirst().getDeclaringClass();
        if (type != null && graph.reading().draft == null && sentInPart.contains(type)) {
            throw new SerializationException(
                    "the caller's version of the class " + type.getName() + " lacks the fields "
                            + added.stream().map(Field::getName).toList()
                            + ", so an object that it was sent and now sends back would lose their values; run the newer program");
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
        Constructor<?> plain = Stream.of(object.getClass().getDeclaredConstructors())
                .filter(each -> !added.isEmpty() && each.getParameterCount() == 0 && each.trySetAccessible())
                .findFirst()
                .orElse(null);
        if (plain != null) {
            Object fresh = plain.newInstance();
            for (Field field : added) {
                field.set(object, field.get(fresh));
            }
        }
    }
}
