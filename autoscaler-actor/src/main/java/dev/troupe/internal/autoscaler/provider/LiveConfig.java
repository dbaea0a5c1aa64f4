package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.core.Autoscaler;
import dev.troupe.internal.spi.Excerpt;

/** A head's {@code cluster.yaml} as it is in force. Any thread may read it. */
public final class LiveConfig {
    private record Version(ClusterConfig config, Autoscaler.Revision revision) {}

    private volatile Version current;

    public LiveConfig(ClusterConfig config) {
        current = versionOf(config, 0, "");
    }

    private static Version versionOf(ClusterConfig config, long edits, String news) {
        Autoscaler.Settings settings = new Autoscaler.Settings(
                config.nodeTypes().values().stream()
                        .map(type -> type.toPlan(true))
                        .toList(),
                config.limits(),
                config.launchTimeout().toMillis());
        return new Version(config, new Autoscaler.Revision(settings, edits, Excerpt.within(news)));
    }

    public ClusterConfig config() {
        return current.config;
    }

    public Autoscaler.Revision revision() {
        return current.revision;
    }

    /** Puts a configuration in force, and has the autoscaler say so in an event. */
    public synchronized void replace(ClusterConfig config, String news) {
        current = versionOf(config, current.revision.edits() + 1, news);
    }
}
