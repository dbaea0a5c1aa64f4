package dev.troupe.internal.codec;

import java.io.InvalidObjectException;
import java.lang.reflect.Field;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A record is made by its constructor, which may alter what it is given. This notices when that changes the value. */
@SuppressWarnings("ReferenceEquality")
final class RecordCheck {
    private RecordCheck() {}

    /** Tries the constructor at the writer, if the components are such that it cannot harm them. */
    static void rehearse(ClassLayout.Components form, Object record) throws ReflectiveOperationException {
        @Nullable Object[] components = new Object[form.fields().size()];
        for (int i = 0; i < components.length; i++) {
            components[i] = form.fields().get(i).get(record);
            if (!ContainerMembers.isScalar(components[i]) && !(components[i] instanceof Enum)) {
                return;
            }
        }
        Object again = form.canonical().newInstance(components);
        for (int i = 0; i < components.length; i++) {
            Field field = form.fields().get(i);
            if (!Objects.equals(components[i], field.get(again))) {
                throw new NotEncodableException(record.getClass().getName(), altered(field));
            }
        }
    }

    static Object make(GraphKryo graph, ClassLayout.Components form, @Nullable Object[] components)
            throws ReflectiveOperationException, InvalidObjectException {
        Object record = form.canonical().newInstance(components);
        for (int i = 0; i < components.length; i++) {
            Field field = form.fields().get(i);
            Object given = components[i];
            Object kept = field.get(record);
            if (kept == given) {
                continue;
            }
            if (ContainerMembers.isContainer(given)) {
                // In a cycle, the constructor may have copied a collection that was still being filled.
                graph.reading()
                        .validateAtEnd(
                                () -> check(ContainerMembers.sizeOf(kept) == ContainerMembers.sizeOf(given), field), 0);
            } else if (given == null
                    || ContainerMembers.isScalar(given)
                    || given instanceof Enum
                    || isJdkValue(given)) {
                check(Objects.deepEquals(given, kept), field);
            }
        }
        return record;
    }

    private static boolean isJdkValue(Object value) {
        Class<?> type = value.getClass();
        return type.isArray()
                ? type.getComponentType().isPrimitive()
                : ClassLayout.isJdk(type) && value instanceof Comparable && !(value instanceof CharSequence);
    }

    private static void check(boolean same, Field field) throws InvalidObjectException {
        if (!same) {
            throw new InvalidObjectException(field.getDeclaringClass().getName() + ": " + altered(field));
        }
    }

    private static String altered(Field field) {
        return "its constructor would change the field " + field.getName()
                + " when the record is made again; do that in a factory method, or use a class";
    }

    static boolean holdsCollection(ClassLayout.Components form, Object record) throws IllegalAccessException {
        for (Field field : form.fields()) {
            if (ContainerMembers.isContainer(field.get(record))) {
                return true;
            }
        }
        return false;
    }
}
