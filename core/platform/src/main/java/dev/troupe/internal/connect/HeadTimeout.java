package dev.troupe.internal.connect;

import java.time.Duration;

/** How long a client waits for a head that has gone, such as a sole head that is being restarted. */
public final class HeadTimeout {
    /** Names the system property that sets it. */
    public static final String SECONDS = "troupe.reattach-seconds";

    /** As long as nodes wait, by {@code troupe.cluster.give-up-after}, so that a head which finds them finds their jobs too. */
    public static final Duration DEFAULT = Duration.ofMinutes(10);

    private HeadTimeout() {}

    public static Duration withoutHead() {
        return Duration.ofSeconds(Long.getLong(SECONDS, DEFAULT.toSeconds()));
    }
}
