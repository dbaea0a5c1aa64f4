package dev.troupe.internal.spi;

import java.util.Optional;
import java.util.ServiceLoader;

/** Finds the implementations behind the API. */
final class Services {
    /** The API itself is compiled for an older Java, so that libraries can be. */
    private static final int RUNTIME_NEEDS = 25;

    // It looks in the API's own loader, because a user's loader sees the API and nothing else of Troupe.
    private static final ClassValue<Optional<?>> FOUND = new ClassValue<>() {
        @Override
        protected Optional<?> computeValue(Class<?> type) {
            int java = Runtime.version().feature();
            if (java < RUNTIME_NEEDS) {
                throw new IllegalStateException("a Troupe driver needs Java " + RUNTIME_NEEDS + ", and this is Java "
                        + java + "; start it with a newer JDK, or with troupe run");
            }
            return ServiceLoader.load(type, type.getClassLoader()).findFirst();
        }
    };

    private Services() {}

    @SuppressWarnings("unchecked") // Each service has one implementation, whose type arguments its callers know.
    static <T> T find(Class<? super T> type) {
        return (T) FOUND.get(type)
                .orElseThrow(() -> new IllegalStateException(
                        "Troupe's runtime is not on the class path: add dev.troupe:troupe-runtime, or use troupe run"));
    }
}
