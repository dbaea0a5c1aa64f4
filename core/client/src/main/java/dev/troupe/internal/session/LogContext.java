package dev.troupe.internal.session;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** SLF4J's MDC, as the user's classes have it. Troupe's own copy of that library is another, or is absent. */
public final class LogContext {
    private static final List<String> BINDINGS =
            List.of("META-INF/services/org.slf4j.spi.SLF4JServiceProvider", "org/slf4j/impl/StaticLoggerBinder.class");

    private record Methods(MethodHandle copy, MethodHandle set, MethodHandle clear) {}

    private final ClassLoader classes;

    /** Null until it is first needed, as the library starts its back end then. */
    @SuppressWarnings("NullableOptional")
    private volatile @Nullable Optional<Methods> methods;

    LogContext(ClassLoader classes) {
        this.classes = classes;
    }

    private @Nullable Methods methods() {
        Optional<Methods> known = methods;
        if (known == null) {
            known = find();
            methods = known;
        }
        return known.orElse(null);
    }

    /** With no back end it keeps nothing, and would print a warning. */
    private Optional<Methods> find() {
        if (BINDINGS.stream().allMatch(name -> classes.getResource(name) == null)) {
            return Optional.empty();
        }
        try {
            Class<?> factory = Class.forName("org.slf4j.LoggerFactory", true, classes);
            // It starts under this lock, and gives other threads a stand-in meanwhile.
            synchronized (factory) {
                factory.getMethod("getILoggerFactory").invoke(null);
            }
            Class<?> mdc = Class.forName("org.slf4j.MDC", true, classes);
            MethodHandles.Lookup lookup = MethodHandles.publicLookup();
            return Optional.of(new Methods(
                    lookup.findStatic(mdc, "getCopyOfContextMap", MethodType.methodType(Map.class)),
                    lookup.findStatic(mdc, "setContextMap", MethodType.methodType(void.class, Map.class)),
                    lookup.findStatic(mdc, "clear", MethodType.methodType(void.class))));
        } catch (ReflectiveOperationException | LinkageError _) {
            return Optional.empty();
        }
    }

    @SuppressWarnings("unchecked")
    Map<String, String> current() {
        Methods mdc = methods();
        try {
            Map<String, String> copy = mdc == null ? null : (Map<String, String>) mdc.copy.invokeExact();
            if (copy == null || copy.isEmpty()) {
                return Map.of();
            }
            copy.values().removeIf(Objects::isNull);
            return copy;
        } catch (Throwable e) {
            throw new IllegalStateException("SLF4J's MDC cannot be read", e);
        }
    }

    /** Gives this thread a context in place of what its last work has left. */
    public void enter(Map<String, String> context) {
        Methods mdc = context.isEmpty() && methods == null ? null : methods();
        try {
            if (mdc != null && context.isEmpty()) {
                mdc.clear.invokeExact();
            } else if (mdc != null) {
                mdc.set.invokeExact(context);
            }
        } catch (Throwable e) {
            throw new IllegalStateException("SLF4J's MDC cannot be set", e);
        }
    }
}
