package dev.troupe.internal.cluster;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** What a node has said or heard, for a test to wait on. */
final class Lines {
    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final List<String> lines = new ArrayList<>();

    synchronized void add(String line) {
        lines.add(line);
        notifyAll();
    }

    synchronized boolean has(String prefix) {
        return lines.stream().anyMatch(line -> line.startsWith(prefix));
    }

    synchronized void clear() {
        lines.clear();
    }

    /** Takes the first line with this start, and returns the rest of it. */
    String await(String prefix) throws InterruptedException {
        return await(prefix, () -> {});
    }

    /** The same, repeating something that may be lost until the line comes. */
    String await(String prefix, Runnable attempt) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (deadline - System.nanoTime() > 0) {
            attempt.run();
            String line = take(prefix);
            if (line != null) {
                return line.substring(prefix.length()).strip();
            }
        }
        throw new AssertionError("no line starts with '" + prefix + "' in " + this);
    }

    private synchronized String take(String prefix) throws InterruptedException {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(500);
        while (!has(prefix) && deadline - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
        }
        String found = lines.stream()
                .filter(line -> line.startsWith(prefix))
                .findFirst()
                .orElse(null);
        lines.remove(found);
        return found;
    }

    @Override
    public synchronized String toString() {
        return lines.stream()
                .map(line -> line.substring(0, Math.min(200, line.length())))
                .distinct()
                .toList()
                .toString();
    }
}
