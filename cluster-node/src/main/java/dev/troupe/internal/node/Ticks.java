package dev.troupe.internal.node;

import dev.troupe.internal.channel.Core;
import java.time.Duration;
import org.apache.pekko.actor.typed.javadsl.ActorContext;

/** Gives a core its ticks while it is busy, and none while it is idle. */
final class Ticks<T> {
    private final ActorContext<T> context;
    private final T tick;
    private boolean due;

    Ticks(ActorContext<T> context, T tick) {
        this.context = context;
        this.tick = tick;
    }

    void tick(Core core, long nowMs) {
        due = false;
        core.tick(nowMs);
    }

    /** Ends each input to the core. */
    void flush(Core core, long nowMs) {
        core.flush(nowMs);
        if (!due && core.busy()) {
            due = true;
            context.scheduleOnce(Duration.ofMillis(Core.TICK_MS), context.getSelf(), tick);
        }
    }
}
