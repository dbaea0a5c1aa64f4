package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.ExpressLane;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which of a job's batches go straight to their worker: those of a driver that makes quick calls one at a time,
 * for which the node's relay is a third of the wait. The worker answers by the way that it was asked, so this end's
 * timer covers the loss of an answer too.
 */
final class ExpressLanes {
    private static final int MOST_MESSAGES = 4;
    private static final int MOST_BYTES = 16 * 1024;
    private static final long REPEAT_MS = 20;
    private static final long FIRST_PAUSE_MS = 50;
    private static final long LAST_PAUSE_MS = 10_000;

    /** What the job knows of the way to one worker. */
    static final class Way {
        /** Null until a connection has opened. From then on every batch is numbered. */
        private @Nullable ExpressLane<ToProcess> lane;

        private long sentMs;
        private int quickCalls;
        private long pauseMs = FIRST_PAUSE_MS;
        private long pausedUntilMs = Long.MIN_VALUE;
        private boolean watched;

        /** The worker has said something since it was last sent a batch. */
        boolean answered;
    }

    private final EventLoop loop;
    private final BiConsumer<JobProcess, List<ToProcess>> relay;
    private final List<JobProcess> watched = new ArrayList<>();

    /** Null in a job that has no driver, or whose cluster is embedded. */
    @Nullable
    ExpressLinks links;

    ExpressLanes(EventLoop loop, BiConsumer<JobProcess, List<ToProcess>> relay) {
        this.loop = loop;
        this.relay = relay;
    }

    /** Sends a batch, which it may add to. Only an {@code unhindered} one may go past the node, which has then had all else. */
    void send(JobProcess worker, List<ToProcess> batch, boolean unhindered) {
        Way way = worker.way;
        boolean lone = links != null && way.answered && loop.nowMs - way.sentMs <= links.quickMs() && isOneCall(batch);
        way.answered = false;
        way.sentMs = loop.nowMs;
        way.quickCalls = lone ? way.quickCalls + 1 : Math.max(0, way.quickCalls - 1);
        if (lone && unhindered && loop.nowMs >= way.pausedUntilMs && overtakes(worker, batch)) {
            return;
        }
        ExpressLane<ToProcess> lane = way.lane;
        if (lane != null) {
            repeat(worker, lane);
            batch.add(lane.mark());
        }
        relay.accept(worker, batch);
    }

    private static boolean isOneCall(List<ToProcess> batch) {
        return batch.size() <= MOST_MESSAGES
                && (batch.getLast() instanceof ToProcess.Run || batch.getLast() instanceof ToProcess.Invoke)
                && Message.weightOf(batch) <= MOST_BYTES;
    }

    private boolean overtakes(JobProcess worker, List<ToProcess> batch) {
        ExpressLinks direct = requireNonNull(links);
        Way way = worker.way;
        if (!direct.isOpen(worker.id)) {
            if (way.quickCalls >= direct.callsToOpen() && isOwnJvm(worker)) {
                way.quickCalls = 0;
                way.pausedUntilMs = loop.nowMs + LAST_PAUSE_MS;
                batch.addFirst(new ToProcess.Listen());
            }
            return false;
        }
        if (way.lane == null) {
            way.lane = new ExpressLane<>(ToProcess.Express::new);
        }
        if (!way.lane.isClear()) {
            return false;
        }
        direct.send(worker.id, way.lane.overtake(batch));
        if (!way.watched) {
            way.watched = true;
            watched.add(worker);
        }
        return true;
    }

    private static boolean isOwnJvm(JobProcess worker) {
        return !worker.leases.isEmpty()
                && worker.leases.stream()
                        .allMatch(lease -> lease.pool != null
                                && !lease.pool.shape.profile().process());
    }

    private void repeat(JobProcess worker, ExpressLane<ToProcess> lane) {
        ToProcess batch = lane.takeUnconfirmed();
        if (batch != null) {
            relay.accept(worker, List.of(batch));
        }
    }

    void listening(WorkerAddress address) {
        requireNonNull(links).dial(address);
    }

    void opened(JobProcess worker) {
        worker.way.pausedUntilMs = Long.MIN_VALUE;
    }

    /** Returns whether the messages in it are new. */
    boolean accept(JobProcess worker, FromProcess.Express batch) {
        return requireNonNull(worker.way.lane).accept(batch.number(), batch.acknowledged());
    }

    /** The lane works both ways. */
    void carried(JobProcess worker) {
        worker.way.pauseMs = FIRST_PAUSE_MS;
    }

    void workerLost(JobProcess worker) {
        if (links != null) {
            links.close(worker.id);
        }
    }

    /** A call that takes long looks like a lane that is cut, and neither is worth trying again at once. */
    void tick() {
        watched.removeIf(worker -> {
            Way way = worker.way;
            ExpressLane<ToProcess> lane = requireNonNull(way.lane);
            if (!worker.lost && lane.isUnconfirmed() && loop.nowMs - way.sentMs >= REPEAT_MS) {
                repeat(worker, lane);
                way.pausedUntilMs = loop.nowMs + way.pauseMs;
                way.pauseMs = Math.min(2 * way.pauseMs, LAST_PAUSE_MS);
            }
            way.watched = !worker.lost && lane.isUnconfirmed();
            return !way.watched;
        });
    }

    boolean busy() {
        return !watched.isEmpty();
    }
}
