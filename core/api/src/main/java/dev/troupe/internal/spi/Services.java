package dev.troupe.internal.spi;

import java.util.Optional;
import java.util.ServiceLoader;

/** Finds the implementations behind the API. */
final class Services {
    // It looks in the API's own loader, because a user's loader sees the API and nothing else of Troupe.
    private static final ClassValue<Optional<?>> FOUND = new ClassValue<>() {
        @Override
        protected Optional<?> computeValue(Class<?> type) {
            return ServiceLoader.load(type, type.getClassLoader()).findFirst();
        }
    };

    private Services() {}

    /** Finds a service, or says that the given artifact has it. */
    static <T> T find(Class<T> type, String artifact) {
        return type.cast(FOUND.get(type)
                .orElseThrow(() -> new IllegalStateException(
                        "Troupe's runtime is not on the class path: add " + artifact + ", or use troupe run")));
    }
}
