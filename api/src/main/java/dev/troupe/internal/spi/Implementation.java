package dev.troupe.internal.spi;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.Command;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** What stands behind the API's static methods. */
public interface Implementation {
    static Implementation get() {
        Implementation found = Found.INSTANCE;
        if (found == null) {
            throw new IllegalStateException(
                    "Troupe's runtime is not on the class path: add dev.troupe:troupe-cluster-node, or use troupe run");
        }
        return found;
    }

    ClusterBuilder builder();

    Command command(List<String> argv);

    Cluster currentCluster();

    TaskContext currentTask();

    <T extends @Nullable Object> List<T> getAll(
            Collection<? extends Ref<? extends T>> refs, @Nullable Duration timeout);

    <T extends @Nullable Object> Ref<List<T>> all(Collection<? extends Ref<? extends T>> refs);

    <F extends Ref<?>> Iterable<F> asCompleted(Collection<F> refs);

    <F extends Ref<?>> List<F> await(Collection<F> refs, int count, Duration timeout);

    /** Looks in the API's own loader, because a user's loader sees the API and nothing else of Troupe. */
    final class Found {
        private static final @Nullable Implementation INSTANCE = ServiceLoader.load(
                        Implementation.class, Implementation.class.getClassLoader())
                .findFirst()
                .orElse(null);

        private Found() {}
    }
}
