package dev.troupe.internal.driver;

import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.cache.CacheKeys;
import dev.troupe.internal.cache.TaskCache;
import dev.troupe.internal.channel.Recent;
import dev.troupe.internal.codec.View;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.session.Port;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.Values;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToProcess;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Does for the Job core whatever the task cache blocks on. Trouble with the disk costs a warning, and never a task. */
final class CacheClerk implements AutoCloseable {
    private static final long DEFAULT_LIMIT_MIB = 10_240;
    private static final String NO_ENTRY = "";
    private static final int DIGESTS_REMEMBERED = 10_000;
    private static final Duration FETCH = Duration.ofHours(1);

    private final Session session;
    private final Port port;
    private final TaskCache cache = new TaskCache(
            Optional.ofNullable(System.getProperty("troupe.cache-dir"))
                    .map(Path::of)
                    .orElseGet(() -> Home.directory().resolve("task-cache")),
            Long.getLong("troupe.cache-mib", DEFAULT_LIMIT_MIB) << 20);

    /** So that a large value is not read again for each task that takes it. Guarded by itself. */
    private final Recent<BlobId, String> digests = new Recent<>(DIGESTS_REMEMBERED);

    /** Two lanes, so that finished tasks do not hold their leases behind a backlog of lookups. */
    private final ExecutorService lookups = lane();

    private final ExecutorService writes = lane();

    CacheClerk(Session session, Port port) {
        this.session = session;
        this.port = port;
    }

    private static ExecutorService lane() {
        return new ThreadPoolExecutor(
                0,
                1,
                1,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().name("troupe-cache").daemon().factory(),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    void lookUp(ToProcess.LookUp order) {
        lookups.execute(() -> {
            try {
                String entry = entryOf(order);
                send(new FromProcess.LookedUp(
                        order.task(), entry, entry == null || entry.equals(NO_ENTRY) ? List.of() : restore(entry)));
            } catch (InterruptedException e) {
                // The driver is closing.
            }
        });
    }

    private @Nullable String entryOf(ToProcess.LookUp order) throws InterruptedException {
        try {
            return digestOf(new CacheKeys().add(order.key()), order.arguments());
        } catch (RuntimeException e) {
            warn("a task is not cached, as its arguments cannot be read", e);
            return NO_ENTRY;
        } catch (BlobUnavailableException | TimeoutException e) {
            // The job asks again, by when it will know where the value is.
            Thread.sleep(Values.PAUSE_AFTER_MISS);
            return null;
        }
    }

    private String digestOf(CacheKeys key, List<Payload> payloads)
            throws BlobUnavailableException, TimeoutException, InterruptedException {
        for (Payload payload : payloads) {
            key.add(
                    switch (payload) {
                        case Payload.Inline inline -> digestOf(MemorySegment.ofArray(inline.bytes()));
                        case Payload.Gathered gathered -> "list " + digestOf(new CacheKeys(), gathered.parts());
                        case Payload.Stored stored -> digestOf(stored);
                    });
        }
        return key.finish();
    }

    private static String digestOf(MemorySegment bytes) {
        return new CacheKeys().add(List.of(bytes)).finish();
    }

    private String digestOf(Payload.Stored stored)
            throws BlobUnavailableException, TimeoutException, InterruptedException {
        synchronized (digests) {
            String known = digests.get(stored.blob());
            if (known != null) {
                return known;
            }
        }
        try (View view = open(stored)) {
            return remember(stored, view.bytes());
        }
    }

    private String remember(Payload.Stored stored, MemorySegment bytes) {
        String digest = digestOf(bytes);
        synchronized (digests) {
            digests.put(stored.blob(), digest);
        }
        return digest;
    }

    private View open(Payload.Stored stored) throws BlobUnavailableException, TimeoutException, InterruptedException {
        return port.storage().client().open(stored.blob(), stored.size(), stored.nodes(), FETCH);
    }

    /** Returns an entry's results, or fewer than it has if they cannot all be had. */
    private List<Outcome> restore(String entry) throws InterruptedException {
        List<Outcome> results = new ArrayList<>();
        try (Arena arena = Arena.ofShared()) {
            for (MemorySegment bytes : cache.read(entry, arena)) {
                if (bytes.byteSize() <= Payload.INLINE_BYTES) {
                    results.add(new Payload.Inline(bytes.toArray(ValueLayout.JAVA_BYTE), List.of()));
                } else {
                    Payload.Stored stored = session.values().store(List.of(bytes), bytes.byteSize());
                    results.add(stored);
                    remember(stored, bytes);
                }
            }
        } catch (IOException | RuntimeException e) {
            warn("a task runs again, as its cached result cannot be used", e);
        }
        return results;
    }

    void keep(ToProcess.Keep order) {
        writes.execute(() -> {
            List<View> views = new ArrayList<>();
            try {
                List<MemorySegment> results = new ArrayList<>();
                for (Payload result : order.results()) {
                    if (result instanceof Payload.Stored stored) {
                        views.add(open(stored));
                        results.add(views.getLast().bytes());
                        remember(stored, results.getLast());
                    } else {
                        results.add(MemorySegment.ofArray(((Payload.Inline) result).bytes()));
                    }
                }
                if (!order.entry().equals(NO_ENTRY)) {
                    cache.write(order.entry(), results);
                }
            } catch (IOException
                    | BlobUnavailableException
                    | TimeoutException
                    | InterruptedException
                    | RuntimeException e) {
                warn("a task's result is not cached", e);
            } finally {
                views.forEach(View::close);
                send(new FromProcess.Kept(order.ticket()));
            }
        });
    }

    private void warn(String what, Exception why) {
        if (!session.hasEnded()) {
            System.err.println(
                    "troupe: " + what + ": " + (why instanceof FileSystemException ? why : why.getMessage()));
        }
    }

    private void send(FromProcess message) {
        session.locked(() -> session.send(message));
    }

    @Override
    public void close() {
        lookups.shutdownNow();
        writes.shutdownNow();
    }
}
