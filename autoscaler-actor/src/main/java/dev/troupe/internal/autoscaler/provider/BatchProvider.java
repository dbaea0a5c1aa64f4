package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;

/** A provider whose launches wait in a queue. The launch timeout runs only once a launch has left it. */
public interface BatchProvider extends NodeProvider {
    sealed interface Standing {
        record Queued(String reason) implements Standing {}

        record Started() implements Standing {}

        record Ended(String reason) implements Standing {}
    }

    /** Says how a launch stands that was accepted, perhaps by another head. The answer may lag, but never invents an end. */
    Standing standing(String id) throws IOException, InterruptedException;

    /** Throws {@link IllegalArgumentException} if the type's {@code node_config} is wrong. */
    void check(ClusterConfig.NodeType type);
}
