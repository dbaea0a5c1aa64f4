package dev.troupe.internal.cluster;

import org.apache.pekko.actor.ActorSystem;
import org.apache.pekko.event.EventStream;
import org.apache.pekko.event.slf4j.Slf4jLoggingFilter;
import org.apache.pekko.stream.Materializer;

/** Drops Artery's warning for each failed attempt to reconnect, of which there are several a second while a peer is away. */
public final class QuietReconnects extends Slf4jLoggingFilter {
    public QuietReconnects(ActorSystem.Settings settings, EventStream events) {
        super(settings, events);
    }

    @Override
    public boolean isWarningEnabled(Class<?> logClass, String logSource) {
        return !logClass.equals(Materializer.class) && super.isWarningEnabled(logClass, logSource);
    }
}
