package dev.troupe.internal.state;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.ObjectStreamClass;
import java.lang.invoke.SerializedLambda;
import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Stores one object by Java's serialization. What it holds is handed back to be stored as the rest of the state is, as that may
 * have it too. In the stream each such part is an {@code int[]} with its number.
 */
final class SerialForm {
    interface Parts {
        void write(Object part) throws IOException;
    }

    private SerialForm() {}

    /** Returns the stream in Base64, after it has given out the parts. */
    static String write(Object value, Parts parts) {
        checkTransients(value);
        ByteArrayOutputStream form = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(form) {
            // The first object is the value, or what stands for it.
            private int next = -1;

            {
                enableReplaceObject(true);
            }

            @Override
            protected Object replaceObject(Object part) throws IOException {
                if (next < 0 || staysInside(part)) {
                    next = Math.max(next, 0);
                    return part;
                }
                parts.write(part);
                return new int[] {next++};
            }

            @Override
            protected void annotateClass(Class<?> type) {
                if (type == SerializedLambda.class
                        || StateWriter.isCallersCopy(type)
                        || (type.isAnonymousClass() && !type.getModule().isNamed())) {
                    throw StateWriter.namelessCode();
                }
            }
        }) {
            out.writeObject(value);
        } catch (IOException e) {
            throw new Misfit(
                    "is a " + value.getClass().getName() + ", which is stored by Java's serialization, and that fails: "
                            + e + "; copy it to a record, an ArrayList or a HashMap",
                    e);
        }
        return Base64.getEncoder().encodeToString(form.toByteArray());
    }

    /** Those are what has no identity to keep, and the JDK's inner workings, which a lock shares with its conditions. */
    private static boolean staysInside(Object part) {
        Class<?> type = part.getClass();
        return part instanceof String
                || part instanceof Enum
                || type.getPackageName().equals("java.util.concurrent.locks")
                || (!type.isArray()
                        && type.getModule().isNamed()
                        && !Modifier.isPublic(type.getModifiers())
                        && JdkTypes.tagOf(part) == null);
    }

    /** A subclass of a class with a form of its own would lose them. */
    private static void checkTransients(Object value) {
        for (Class<?> level = value.getClass();
                !level.getModule().isNamed() && !StateClass.declaresOwnForm(level);
                level = level.getSuperclass()) {
            for (Field field : level.getDeclaredFields()) {
                if (Modifier.isTransient(field.getModifiers())
                        && !Modifier.isStatic(field.getModifiers())
                        && field.trySetAccessible()
                        && !Objects.equals(
                                StateClass.valueOf(field, value),
                                Array.get(Array.newInstance(field.getType(), 1), 0))) {
                    throw new Misfit("is transient in a " + level.getName()
                                    + ", which is stored by Java's serialization and would lose it")
                            .in(field.getName());
                }
            }
        }
    }

    static Object read(String form, List<@Nullable Object> parts, Function<String, Class<?>> classes) {
        try (ObjectInputStream in = new ObjectInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(form))) {
            {
                enableResolveObject(true);
            }

            @Override
            protected Class<?> resolveClass(ObjectStreamClass stored) {
                return classes.apply(stored.getName());
            }

            @Override
            protected @Nullable Object resolveObject(Object found) {
                return switch (found) {
                    case int[] number -> parts.get(number[0]);
                    case String text -> text.intern();
                    default -> found;
                };
            }
        }) {
            return in.readObject();
        } catch (IOException | ClassNotFoundException | ClassCastException e) {
            throw new Misfit("was stored by Java's serialization, which cannot read it: " + e, e);
        }
    }
}
