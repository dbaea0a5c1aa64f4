package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import java.io.OptionalDataException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The JDK's own door for serialization libraries, {@code sun.reflect.ReflectionFactory}, which reaches into its closed
 * classes with no flags. It is called by reflection, as the compiler warns of any mention of it.
 */
public final class SerialAccess {
    private static final Object FACTORY = factory();

    private SerialAccess() {}

    /**
     * Returns one of a class's serialization methods, or null. Its type is erased, and it takes the object first.
     *
     * @param name writeObject, readObject, defaultWriteObject, defaultReadObject, writeReplace or readResolve
     */
    static @Nullable MethodHandle hook(String name, Class<?> type) {
        MethodHandle hook = (MethodHandle) call(name + "ForSerialization", List.of(Class.class), type);
        return hook == null ? null : hook.asType(hook.type().erase());
    }

    /** Returns a constructor that runs only that of the first superclass that is not serializable. */
    static @Nullable Constructor<?> serialConstructor(Class<?> type) {
        return (Constructor<?>) call("newConstructorForSerialization", List.of(Class.class), type);
    }

    static @Nullable Constructor<?> externalConstructor(Class<?> type) {
        return (Constructor<?>) call("newConstructorForExternalization", List.of(Class.class), type);
    }

    /** Returns a constructor that runs none of the class's code. */
    static Constructor<?> blankConstructor(Class<?> type) {
        return constructorFor(type, Object.class.getConstructors()[0]);
    }

    /** Returns a constructor that makes an object of a class, and runs one of that class or a superclass, whatever its access. */
    public static Constructor<?> constructorFor(Class<?> type, Constructor<?> toRun) {
        return (Constructor<?>) requireNonNull(
                call("newConstructorForSerialization", List.of(Class.class, Constructor.class), type, toRun));
    }

    /** Returns a lookup that the JDK trusts as its own. */
    static MethodHandles.Lookup trustedLookup() throws ReflectiveOperationException {
        Constructor<?> own = MethodHandles.Lookup.class.getDeclaredConstructor(Class.class, Class.class, int.class);
        return (MethodHandles.Lookup)
                constructorFor(MethodHandles.Lookup.class, own).newInstance(Object.class, null, -1);
    }

    static OptionalDataException noObject(boolean atEnd) {
        return (OptionalDataException)
                requireNonNull(call("newOptionalDataExceptionForSerialization", List.of(boolean.class), atEnd));
    }

    private static @Nullable Object call(String name, List<Class<?>> parameters, Object... arguments) {
        try {
            return FACTORY.getClass()
                    .getMethod(name, parameters.toArray(new Class<?>[0]))
                    .invoke(FACTORY, arguments);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                    "cannot inspect " + arguments[0] + ": " + Objects.requireNonNullElse(e.getCause(), e), e);
        }
    }

    private static Object factory() {
        try {
            return Class.forName("sun.reflect.ReflectionFactory")
                    .getMethod("getReflectionFactory")
                    .invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("Troupe needs the JDK's module jdk.unsupported", e);
        }
    }
}
