package dev.troupe.internal.link;

import dev.troupe.Resources;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Starts a one-node cluster in this JVM. The module that has the node provides it through {@link ServiceLoader}. */
public interface Embedding {
    /** Starts a node that offers the given resources, or this machine's. */
    Node start(@Nullable Resources resources);

    interface Node extends AutoCloseable {
        Link connect();

        /** Returns once the node, its workers and its files are gone. */
        @Override
        void close();
    }
}
