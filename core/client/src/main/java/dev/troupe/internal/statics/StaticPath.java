package dev.troupe.internal.statics;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.code.ClassFiles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A static field, and any fields that lead on from its object, as in {@code Settings.INSTANCE.rate}. */
record StaticPath(List<Field> fields) {
    /** Reads what {@link #name} wrote. */
    static StaticPath named(String name, ClassLoader classes) throws ReflectiveOperationException {
        List<Field> fields = new ArrayList<>();
        for (String step : name.split("/", -1)) {
            int dot = step.lastIndexOf('.');
            Field field =
                    Class.forName(step.substring(0, dot), false, classes).getDeclaredField(step.substring(dot + 1));
            field.setAccessible(true);
            fields.add(field);
        }
        return new StaticPath(fields);
    }

    String name() {
        return fields.stream()
                .map(field -> field.getDeclaringClass().getName() + "." + field.getName())
                .collect(Collectors.joining("/"));
    }

    /** Returns a {@link #name} as source code would have it. */
    static String shown(String name) {
        return name.replaceAll("/[^/]*\\.", ".");
    }

    StaticPath then(Field next) {
        return new StaticPath(Stream.concat(fields.stream(), Stream.of(next)).toList());
    }

    Field last() {
        return fields.getLast();
    }

    boolean isFinal() {
        return Modifier.isFinal(last().getModifiers());
    }

    /** Returns false if a field on the way is null, or has an object of another class. */
    boolean exists() {
        return fields.size() == 1
                || (parent().exists() && last().getDeclaringClass().isInstance(parent().get()));
    }

    StaticPath parent() {
        return new StaticPath(fields.subList(0, fields.size() - 1));
    }

    @Nullable
    Object get() {
        try {
            return last().get(fields.size() == 1 ? null : parent().get());
        } catch (IllegalAccessException e) {
            throw new AssertionError("the field was made accessible", e);
        }
    }

    /** Returns the methods that may make the static field's object on first use, as a singleton's does. */
    List<Method> makers() {
        Field root = fields.getFirst();
        try {
            return Stream.of(root.getDeclaringClass().getDeclaredMethods())
                    .filter(maker -> Modifier.isStatic(maker.getModifiers())
                            && maker.getParameterCount() == 0
                            && maker.getReturnType() == root.getType()
                            && maker.trySetAccessible())
                    .toList();
        } catch (LinkageError _) {
            return List.of(); // One names a class that is missing here.
        }
    }

    /** Returns the value, in a worker that may not have used the field yet. */
    @Nullable
    Object reach() throws ReflectiveOperationException {
        makeRoot();
        return get();
    }

    void makeRoot() throws ReflectiveOperationException {
        for (Method maker : fields.size() > 1 ? makers() : List.<Method>of()) {
            if (fields.getFirst().get(null) == null) {
                maker.invoke(null);
            }
        }
    }

    void set(@Nullable Object value) throws ReflectiveOperationException {
        Object own = reach();
        if (isFinal()) {
            Contents.replace(requireNonNull(own), value);
        } else {
            assign(value);
        }
    }

    /** A final field must not have been read by any work here, as compiled code keeps its value. */
    void assign(@Nullable Object value) throws ReflectiveOperationException {
        if (fields.size() > 1 || !isFinal()) {
            last().set(fields.size() == 1 ? null : parent().get(), value);
        } else {
            ClassFiles.overwrite(last(), value);
        }
    }
}
