package dev.troupe.internal.spi;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What stands behind the API's static methods. */
public interface Implementation {
    static Implementation get() {
        return Services.find(Implementation.class, "dev.troupe:troupe-runtime");
    }

    ClusterBuilder builder();

    Cluster currentCluster();

    TaskContext currentTask();

    EventFeed events(Cluster cluster);

    <T extends @Nullable Object> List<T> getAll(
            Collection<? extends Ref<? extends T>> refs, @Nullable Duration timeout);

    <T extends @Nullable Object> Ref<List<T>> all(Collection<? extends Ref<? extends T>> refs);

    <F extends Ref<?>> Iterable<F> asCompleted(Collection<F> refs);

    <F extends Ref<?>> List<F> await(Collection<F> refs, int count, Duration timeout);
}
