package dev.troupe.internal.autoscaler.provider;

import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;

/** Stops every instance of a cluster whose heads have gone. */
public final class InstanceCleanup {
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final long FIRST_PAUSE_MS = 500;
    private static final long LONGEST_PAUSE_MS = 8_000;
    private static final int AT_ONCE = 32;

    private InstanceCleanup() {}

    /**
     * Returns the ids that it stopped, once the provider lists none. It leaves the instances that are another cluster's.
     *
     * @throws IOException if the provider fails or hangs; an instance that cannot be stopped does not spare the others
     */
    public static Set<String> stopAll(NodeProvider provider, Predicate<String> own)
            throws IOException, InterruptedException {
        return stopAll(provider, own, PATIENCE);
    }

    static Set<String> stopAll(NodeProvider provider, Predicate<String> own, Duration patience)
            throws IOException, InterruptedException {
        ExecutorService threads = Executors.newFixedThreadPool(
                AT_ONCE, Thread.ofPlatform().name("troupe-sweep-", 0).daemon().factory());
        long deadline = System.nanoTime() + patience.toNanos();
        Set<String> stopped = new TreeSet<>();
        long pauseMs = FIRST_PAUSE_MS;
        try {
            while (true) {
                List<String> listed = await(threads.submit(provider::running), deadline, "list its instances").stream()
                        .filter(own)
                        .toList();
                if (listed.isEmpty()) {
                    return stopped;
                }
                if (System.nanoTime() - deadline > 0) {
                    throw new IOException("the provider still lists " + new TreeSet<>(listed));
                }
                List<String> fresh = listed.stream().filter(stopped::add).toList();
                if (fresh.isEmpty()) {
                    Thread.sleep(pauseMs);
                    pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS);
                }
                stopEach(provider, fresh, threads, deadline);
            }
        } finally {
            threads.shutdownNow();
        }
    }

    private static void stopEach(NodeProvider provider, List<String> ids, ExecutorService threads, long deadline)
            throws IOException, InterruptedException {
        Map<String, Future<String>> stops = new LinkedHashMap<>();
        for (String id : ids) {
            stops.put(id, threads.submit(() -> {
                provider.stop(id);
                return id;
            }));
        }
        List<String> failures = new ArrayList<>();
        for (Map.Entry<String, Future<String>> stop : stops.entrySet()) {
            try {
                var _ = await(stop.getValue(), deadline, "stop " + stop.getKey());
            } catch (IOException e) {
                failures.add(String.valueOf(e.getMessage()));
            }
        }
        if (!failures.isEmpty()) {
            throw new IOException(String.join("; ", failures));
        }
    }

    private static <T> T await(Future<T> call, long deadline, String what) throws IOException, InterruptedException {
        try {
            return call.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new IOException("the provider did not " + what + " in time", e);
        } catch (ExecutionException e) {
            throw new IOException("the provider failed to " + what + ": " + e.getCause(), e);
        }
    }
}
