package dev.troupe.it.simulator;

import dev.troupe.internal.channel.Core;
import dev.troupe.internal.wire.Frame;

/** Drives a core as its real shell does: inputs, then a flush, and ticks only while it is busy. */
abstract class Shell {
    /** Ticks come later and later while nothing else happens, which makes a long timeout cheap. */
    private static final long LATEST_TICK_MS = 400;

    final World world;
    boolean alive = true;
    private boolean flushPlanned;
    private long pauseMs = Core.TICK_MS;
    private long tickAtMs = Long.MAX_VALUE;

    Shell(World world) {
        this.world = world;
    }

    abstract Core core();

    void receive(Frame frame) {
        input(() -> core().receive(frame, world.nowMs()));
    }

    final void input(Runnable call) {
        if (alive) {
            call.run();
            if (world.dice.chance(0.2)) {
                flushSoon();
            } else {
                pauseMs = Core.TICK_MS;
                settle();
            }
        }
    }

    /** Lets other inputs of this instant come before the flush. */
    final void flushSoon() {
        pauseMs = Core.TICK_MS;
        if (!flushPlanned) {
            flushPlanned = true;
            world.time.after(0, () -> {
                flushPlanned = false;
                settle();
            });
        }
    }

    void flush() {
        core().flush(world.nowMs());
    }

    private void settle() {
        if (!alive) {
            return;
        }
        flush();
        world.changed(this);
        if (core().busy() && world.nowMs() + pauseMs < tickAtMs) {
            tickAtMs = world.nowMs() + pauseMs;
            world.time.after(pauseMs, this::tick);
        }
    }

    private void tick() {
        if (alive && world.nowMs() == tickAtMs) {
            tickAtMs = Long.MAX_VALUE;
            pauseMs = Math.min(2 * pauseMs, LATEST_TICK_MS);
            core().tick(world.nowMs());
            settle();
        }
    }
}
