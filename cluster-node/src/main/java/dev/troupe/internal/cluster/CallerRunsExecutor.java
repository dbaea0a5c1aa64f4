package dev.troupe.internal.cluster;

import com.typesafe.config.Config;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.pekko.dispatch.DispatcherPrerequisites;
import org.apache.pekko.dispatch.ExecutorServiceConfigurator;
import org.apache.pekko.dispatch.ExecutorServiceFactory;

/**
 * The executor of the Node actor. A thread that reads a socket lends itself to the actor, if that is idle, as waking
 * another would cost more than handling the message. All else, and what is left after one turn, runs on a thread of the
 * actor's own.
 */
public final class CallerRunsExecutor extends ExecutorServiceConfigurator {
    public static final String DISPATCHER = "troupe-node-dispatcher";

    private static final ThreadLocal<Boolean> LENT = ThreadLocal.withInitial(() -> false);

    public CallerRunsExecutor(Config config, DispatcherPrerequisites prerequisites) {
        super(config, prerequisites);
    }

    /** Runs a step that may tell the actor something. No lock may be held at that point, as the actor may take any. */
    public static void lendDuring(Runnable step) {
        LENT.set(true);
        try {
            step.run();
        } finally {
            LENT.set(false);
        }
    }

    @Override
    public ExecutorServiceFactory createExecutorServiceFactory(String id, ThreadFactory threads) {
        return () -> new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads) {
            @Override
            public void execute(Runnable turn) {
                if (LENT.get()) {
                    LENT.set(false);
                    turn.run();
                } else {
                    super.execute(turn);
                }
            }
        };
    }
}
