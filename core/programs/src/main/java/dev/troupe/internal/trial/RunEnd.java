package dev.troupe.internal.trial;

import dev.troupe.TroupeException;
import dev.troupe.tune.Trial;

/**
 * Hears that an experiment's run is ending, which a cancel would say too late for a program's grace. It asks with a report
 * that belongs to no attempt, and which the experiment leaves unanswered until then.
 */
public final class RunEnd implements AutoCloseable {
    /** The attempt of such a report. */
    public static final int WATCH = -1;

    private final Thread thread;
    private volatile boolean come;

    private RunEnd(Trial trial, Runnable listener) {
        thread = Thread.ofPlatform().name("troupe-run-end").daemon().unstarted(() -> {
            try {
                if (trial instanceof RunningTrial running && running.awaitRunEnd()) {
                    come = true;
                    listener.run();
                }
            } catch (TroupeException over) {
                // The attempt has ended first, or its job has.
            }
        });
    }

    public static RunEnd watch(Trial trial, Runnable listener) {
        RunEnd end = new RunEnd(trial, listener);
        end.thread.start();
        return end;
    }

    public boolean hasCome() {
        return come;
    }

    @Override
    public void close() {
        thread.interrupt();
    }
}
