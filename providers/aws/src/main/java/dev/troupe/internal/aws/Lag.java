package dev.troupe.internal.aws;

import java.time.Duration;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

/** Waits out the time that AWS takes to show what was just made, or to let go of what was just ended. */
final class Lag {
    /** How long something new may be unknown to other calls. */
    static final Duration LONGEST = Duration.ofMinutes(5);

    private static final long LONGEST_PAUSE_MS = 5_000;

    private final long deadline;
    private long pauseMs = 100;

    Lag(Duration patience) {
        deadline = System.nanoTime() + patience.toNanos();
    }

    /** Waits a little longer each time, or returns false if the time is up. */
    boolean pause() throws InterruptedException {
        if (System.nanoTime() - deadline >= 0) {
            return false;
        }
        Thread.sleep(pauseMs);
        pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
        return true;
    }

    /** Repeats a call while it fails with one of these codes. */
    static void outlast(Runnable call, String... codes) throws InterruptedException {
        Lag lag = new Lag(LONGEST);
        while (true) {
            try {
                call.run();
                return;
            } catch (AwsServiceException e) {
                if (!AwsClients.is(e, codes) || !lag.pause()) {
                    throw e;
                }
            }
        }
    }
}
