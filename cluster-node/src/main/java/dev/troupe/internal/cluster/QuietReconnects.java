package dev.troupe.internal.cluster;

import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.event.EventStream;
import org.apache.pekko.event.LogMarker;
import org.apache.pekko.event.slf4j.Slf4jLoggingFilter;
import org.apache.pekko.remote.artery.Association;
import org.apache.pekko.stream.Materializer;
import org.jspecify.annotations.Nullable;

/**
 * Drops Artery's warning for each failed attempt to reconnect, of which there are several a second while a peer is away,
 * and the one that a peer is unreachable, which a sole head causes whenever it stops. If an absence comes to matter,
 * {@link DowningShell} or {@link SeedProber} warns.
 */
public final class QuietReconnects extends Slf4jLoggingFilter {
    public QuietReconnects(ActorSystem.Settings settings, EventStream events) {
        super(settings, events);
    }

    @Override
    public boolean isWarningEnabled(Class<?> logClass, String logSource) {
        return !logClass.equals(Materializer.class)
                && !logClass.equals(Association.class)
                && super.isWarningEnabled(logClass, logSource);
    }

    @Override
    public boolean isWarningEnabled(Class<?> logClass, String logSource, @Nullable LogMarker marker) {
        return !(marker != null && marker.name().equals("pekkoUnreachable"))
                && super.isWarningEnabled(logClass, logSource, marker);
    }
}
