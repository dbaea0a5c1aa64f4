package dev.troupe.it.cluster;

import static dev.troupe.testkit.TestCluster.await;

import java.time.Duration;
import java.util.Locale;

/** Prints how long the cluster takes to get over a fault. It is for the reader: a busy machine must not fail a test. */
final class Recovery {
    private final String fault;
    private final long beganNanos = System.nanoTime();

    Recovery(String fault) {
        this.fault = fault;
    }

    void reached(String milestone) {
        System.out.printf(
                Locale.ROOT,
                "Recovery from %s: %s after %.1f s%n",
                fault,
                milestone,
                elapsed().toMillis() / 1000.0);
    }

    /** Lets a fault last as long as its scenario says. */
    void outlast(Duration length) {
        await(fault + " lasts " + length, () -> elapsed().compareTo(length) >= 0);
    }

    Duration elapsed() {
        return Duration.ofNanos(System.nanoTime() - beganNanos);
    }
}
