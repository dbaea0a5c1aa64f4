package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** Waits for what happens in other processes. */
final class Eventually {
    static final Duration PATIENCE = Duration.ofSeconds(60);

    private Eventually() {}

    static void holds(String what, BooleanSupplier condition) {
        long end = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            assertTrue(System.nanoTime() < end, () -> "gave up waiting until " + what);
            LockSupport.parkNanos(5_000_000);
        }
    }

    static void allIsFree(Cluster cluster) {
        holds(
                "all resources are free",
                () -> cluster.nodes().stream().allMatch(node -> node.available().equals(node.total())));
    }

    static void hasExited(long pid) {
        holds("process " + pid + " has exited", () -> !isRunning(pid));
    }

    /** An orphan that nobody has reaped yet has no command any more. */
    private static boolean isRunning(long pid) {
        return ProcessHandle.of(pid)
                .flatMap(process -> process.info().command())
                .isPresent();
    }
}
