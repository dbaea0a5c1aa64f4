package dev.troupe.internal.cli;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A class's main method, chosen as the JVM chooses it: with arguments or else without, static or not. */
record MainMethod(Method method, @Nullable Constructor<?> constructor) {
    static MainMethod of(ClassLoader loader, String className) {
        try {
            Class<?> type = Class.forName(className, false, loader);
            Method method = find(type, String[].class)
                    .or(() -> find(type))
                    .orElseThrow(() -> new CommandException(className + " has no main method"));
            method.setAccessible(true);
            return new MainMethod(method, Modifier.isStatic(method.getModifiers()) ? null : constructorOf(type));
        } catch (ClassNotFoundException e) {
            throw new CommandException("the class " + className + " is not on the program's class path", e);
        } catch (LinkageError e) {
            throw new CommandException("cannot load the class " + className + ": " + e, e);
        }
    }

    private static Optional<Method> find(Class<?> type, Class<?>... parameters) {
        Stream<Method> declared = Stream.<Class<?>>iterate(type, Objects::nonNull, Class::getSuperclass)
                .flatMap(level -> Stream.of(level.getDeclaredMethods()));
        return Stream.concat(declared, Stream.of(type.getMethods()))
                .filter(method -> method.getName().equals("main")
                        && Arrays.equals(method.getParameterTypes(), parameters)
                        && method.getReturnType() == void.class
                        && !Modifier.isPrivate(method.getModifiers()))
                .findFirst();
    }

    private static Constructor<?> constructorOf(Class<?> type) {
        Constructor<?> constructor = Stream.of(type.getDeclaredConstructors())
                .filter(candidate -> candidate.getParameterCount() == 0
                        && !Modifier.isPrivate(candidate.getModifiers())
                        && !Modifier.isAbstract(type.getModifiers()))
                .findFirst()
                .orElseThrow(
                        () -> new CommandException(
                                type.getName()
                                        + " needs a constructor without arguments that is not private, as its main method is not static"));
        constructor.setAccessible(true);
        return constructor;
    }

    /** Method handles leave no frames of their own in a stack trace, and wrap nothing that is thrown. */
    void invoke(String[] arguments) throws Throwable {
        MethodHandle main = MethodHandles.lookup().unreflect(method).asFixedArity();
        if (constructor != null) {
            main = main.bindTo(
                    MethodHandles.lookup().unreflectConstructor(constructor).invoke());
        }
        if (method.getParameterCount() == 1) {
            main = main.bindTo(arguments);
        }
        main.invokeExact();
    }
}
