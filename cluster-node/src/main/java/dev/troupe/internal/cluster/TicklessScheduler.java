package dev.troupe.internal.cluster;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.typesafe.config.Config;
import java.io.Closeable;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.pekko.actor.AbstractScheduler;
import org.apache.pekko.actor.Cancellable;
import org.apache.pekko.actor.Scheduler;
import org.apache.pekko.actor.SchedulerException;
import org.apache.pekko.actor.SchedulerTask;
import org.apache.pekko.event.LoggingAdapter;
import org.apache.pekko.remote.artery.Decoder;
import org.jspecify.annotations.Nullable;
import scala.concurrent.ExecutionContext;
import scala.concurrent.duration.FiniteDuration;

/** A scheduler that sleeps until a timer is due, where Pekko's wakes for every tick. Timers of one tick share a wake-up. */
public final class TicklessScheduler extends AbstractScheduler implements Closeable {
    private static final String DECODER = Decoder.class.getName() + "$";
    private static final FiniteDuration DECODER_PERIOD = FiniteDuration.create(1, SECONDS);

    private final long tickNanos;
    private final LoggingAdapter log;
    private final ScheduledThreadPoolExecutor clock;
    private final Set<Timer> runOnClose = ConcurrentHashMap.newKeySet();

    /** Pekko calls this. */
    public TicklessScheduler(Config config, LoggingAdapter log, ThreadFactory threads) {
        this.log = log;
        tickNanos = config.getDuration("pekko.scheduler.tick-duration").toNanos();
        clock = new ScheduledThreadPoolExecutor(1, threads);
        clock.setRemoveOnCancelPolicy(true);
    }

    @Override
    public double maxFrequency() {
        return 1e9 / tickNanos;
    }

    @Override
    public Cancellable scheduleOnce(FiniteDuration delay, Runnable task, ExecutionContext executor) {
        return new Timer(task, executor, 0).start(delay.toNanos());
    }

    @Override
    @SuppressWarnings("deprecation") // Pekko's timers at a fixed rate still come here.
    public Cancellable schedule(FiniteDuration delay, FiniteDuration period, Runnable task, ExecutionContext executor) {
        if (period.toNanos() <= 0) {
            throw new IllegalArgumentException("a timer's period must be positive, and not " + period);
        }
        return new Timer(task, executor, period.toNanos()).start(delay.toNanos());
    }

    /**
     * Each of Artery's decoders asks to be woken every second, to adapt how it samples messages for compression. Compression is
     * off and the period has no setting, so these timers, which would be most of an idle node's, are dropped here.
     */
    @Override
    public Cancellable scheduleWithFixedDelay(
            FiniteDuration first, FiniteDuration delay, Runnable task, ExecutionContext executor) {
        boolean ofDecoder = delay.equals(DECODER_PERIOD)
                && StackWalker.getInstance()
                        .walk(frames -> frames.limit(8)
                                .anyMatch(frame -> frame.getClassName().startsWith(DECODER)));
        return ofDecoder ? new Timer(task, executor, 0) : super.scheduleWithFixedDelay(first, delay, task, executor);
    }

    @Override
    public void close() {
        clock.shutdownNow();
        for (Timer timer : runOnClose) {
            try {
                if (timer.end()) {
                    timer.task.run();
                }
            } catch (Exception e) {
                if (!isShutdown(e)) {
                    log.error(e, "A timer failed as its scheduler closed");
                }
            }
        }
    }

    /** Pekko's exception is a checked one to Java, but is thrown undeclared. */
    private static boolean isShutdown(Exception e) {
        return e instanceof SchedulerException || e.getCause() instanceof SchedulerException;
    }

    private final class Timer implements Cancellable {
        final Runnable task;
        private final ExecutionContext executor;
        private final long periodNanos;
        private final AtomicBoolean ended = new AtomicBoolean();
        private volatile boolean cancelled;
        private volatile @Nullable Future<?> next;
        private long dueNanos = System.nanoTime();

        Timer(Runnable task, ExecutionContext executor, long periodNanos) {
            this.task = task;
            this.executor = executor;
            this.periodNanos = periodNanos;
        }

        Timer start(long delayNanos) {
            if (task instanceof Scheduler.TaskRunOnClose) {
                runOnClose.add(this);
            }
            dueNanos += delayNanos;
            if (delayNanos <= 0 && !clock.isShutdown()) {
                fire();
            } else if (!await() && end()) {
                throw new IllegalStateException(new SchedulerException("cannot enqueue after timer shutdown"));
            }
            return this;
        }

        /** Returns false if the scheduler is closed. */
        private boolean await() {
            try {
                long leftNanos = dueNanos - System.nanoTime();
                Future<?> waiting = clock.schedule(
                        this::fire, leftNanos <= 0 ? 0 : leftNanos + Math.floorMod(-dueNanos, tickNanos), NANOSECONDS);
                next = waiting;
                if (cancelled) {
                    waiting.cancel(false);
                }
                return true;
            } catch (RejectedExecutionException _) {
                return false;
            }
        }

        private void fire() {
            try {
                if (periodNanos > 0) {
                    executor.execute(this::repeat);
                } else if (end()) {
                    executor.execute(task);
                }
            } catch (RuntimeException e) {
                executor.reportFailure(e);
            }
        }

        private void repeat() {
            try {
                if (!ended.get()) {
                    task.run();
                    dueNanos += periodNanos;
                    await();
                }
            } catch (Exception e) {
                if (!isShutdown(e)) {
                    executor.reportFailure(e);
                }
            }
        }

        boolean end() {
            runOnClose.remove(this);
            return ended.compareAndSet(false, true);
        }

        @Override
        public boolean cancel() {
            if (!end()) {
                return false;
            }
            cancelled = true;
            Future<?> waiting = next;
            if (waiting != null) {
                waiting.cancel(false);
            }
            if (task instanceof SchedulerTask own) {
                executor.execute(own::cancelled);
            }
            return true;
        }

        @Override
        public boolean isCancelled() {
            return cancelled;
        }
    }
}
