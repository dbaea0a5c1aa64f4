package dev.troupe.internal.driver;

import static dev.troupe.internal.wire.FromProcess.LookedUp.ASK_THE_NODE;
import static dev.troupe.internal.wire.FromProcess.LookedUp.NO_ENTRY;
import static java.util.Objects.requireNonNull;

import dev.troupe.internal.blob.BlobUnavailableException;
import dev.troupe.internal.blob.View;
import dev.troupe.internal.cache.CacheKeys;
import dev.troupe.internal.cache.TaskCache;
import dev.troupe.internal.cache.TaskKey;
import dev.troupe.internal.cache.TaskKeys;
import dev.troupe.internal.cache.Uncacheable;
import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.session.Payloads;
import dev.troupe.internal.session.Session;
import dev.troupe.internal.session.SessionHost;
import dev.troupe.internal.session.VariadicTask;
import dev.troupe.internal.statics.WithStatics;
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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Does for the Job core whatever the task cache blocks on. Trouble with the disk costs a warning, and never a task. */
final class CacheIo implements AutoCloseable {
    private static final long DEFAULT_LIMIT_MIB = 10_240;
    private static final int INPUTS_REMEMBERED = 10_000;
    private static final int KEYS_REMEMBERED = 100_000;

    /** Decoding a value takes several times its size, so one above this part of the heap is only digested. */
    private static final int HEAP_PER_DECODED_BYTE = 32;

    private static final String DAMAGED = "its earlier result cannot be used";
    private static final Duration FETCH = Duration.ofHours(1);

    private final Session session;
    private final SessionHost port;
    private final TaskCache cache = new TaskCache(
            Optional.ofNullable(System.getProperty("troupe.cache-dir"))
                    .map(Path::of)
                    .orElseGet(() -> Home.directory().resolve("task-cache")),
            Long.getLong("troupe.cache-mib", DEFAULT_LIMIT_MIB) << 20);

    /** So that a large value is not read again for each task that takes it. Only lookups use it. */
    private final BoundedMap<BlobId, TaskKeys.Input> inputs = new BoundedMap<>(INPUTS_REMEMBERED);

    /** The keys that have missed, by their entries, until the results come. Guarded by itself. */
    private final SequencedMap<String, TaskKey> missed = new LinkedHashMap<>();

    private int missedWeight;

    private final TaskKeys keys;

    /** Two lanes, so that finished tasks do not hold their leases behind a backlog of lookups. */
    private final ExecutorService lookups = IdlePools.of(1, "troupe-cache");

    private final ExecutorService writes = IdlePools.of(1, "troupe-cache");

    CacheIo(Session session, SessionHost port, List<Path> classPath) {
        keys = new TaskKeys(classPath, session.values().codec()::fingerprintOf);
        this.session = session;
        this.port = port;
    }

    void lookUp(ToProcess.LookUp order) {
        lookups.execute(() -> {
            try {
                send(answer(order));
            } catch (InterruptedException e) {
                // The driver is closing.
            }
        });
    }

    private FromProcess.LookedUp answer(ToProcess.LookUp order) throws InterruptedException {
        try {
            List<Payload> payloads = order.inputs();
            TaskKeys.Input function = inputOf(payloads.getFirst(), true);
            List<TaskKeys.Input> arguments = inputsOf(payloads.subList(1, payloads.size()));
            Optional<TaskKey> key = keys.keyOf(order.settings(), function, arguments, order.node())
                    .map(made -> isCommands(made)
                            ? new TaskKey(TaskCache.callOfCommand(made.call(), order.settings()), made.groups())
                            : made);
            if (key.isEmpty()) {
                return new FromProcess.LookedUp(
                        order.task(),
                        ASK_THE_NODE,
                        List.of(),
                        "",
                        order.node() == null
                                ? null
                                : keys.surveyOf(
                                        function,
                                        arguments,
                                        call -> cache.describeNearest(
                                                TaskCache.callOfCommand(call, order.settings()))));
            }
            String entry = key.get().entry();
            List<Outcome> results = restore(entry);
            return new FromProcess.LookedUp(
                    order.task(), entry, results, results.isEmpty() ? miss(entry, key.get()) : DAMAGED);
        } catch (Uncacheable e) {
            return new FromProcess.LookedUp(order.task(), NO_ENTRY, List.of(), String.valueOf(e.getMessage()));
        } catch (RuntimeException | LinkageError | StackOverflowError | OutOfMemoryError e) {
            return new FromProcess.LookedUp(
                    order.task(), NO_ENTRY, List.of(), "its code or its arguments cannot be read: " + e);
        } catch (BlobUnavailableException | TimeoutException e) {
            // The job asks again, by when it will know where the value is.
            Thread.sleep(Payloads.PAUSE_AFTER_MISS);
            return new FromProcess.LookedUp(order.task(), null, List.of());
        }
    }

    /** Remembers a key that has no entry, and says why. */
    private String miss(String entry, TaskKey key) {
        synchronized (missed) {
            missedWeight += weightOf(key) - weightOf(missed.putLast(entry, key));
            while (missedWeight > KEYS_REMEMBERED) {
                missedWeight -= weightOf(missed.pollFirstEntry().getValue());
            }
        }
        return cache.describeNearest(entry)
                .map(key::changesSince)
                .orElse(
                        key.groups().getLast().containsKey(TaskKeys.WATCHED)
                                ? "no result is kept for this command with these arguments, inputs and env options"
                                : "no result is kept for this function with these captures and arguments");
    }

    /** Functions' keys share their parts. A command's has one of its own for each file. */
    private static int weightOf(@Nullable TaskKey key) {
        if (key == null) {
            return 0;
        }
        return isCommands(key) ? key.groups().getLast().size() : 1;
    }

    private static boolean isCommands(TaskKey key) {
        return key.groups().getLast().containsKey(TaskKeys.WATCHED);
    }

    private List<TaskKeys.Input> inputsOf(List<Payload> payloads)
            throws BlobUnavailableException, TimeoutException, InterruptedException {
        List<TaskKeys.Input> found = new ArrayList<>();
        for (Payload payload : payloads) {
            found.add(inputOf(payload, false));
        }
        return found;
    }

    private TaskKeys.Input inputOf(Payload payload, boolean function)
            throws BlobUnavailableException, TimeoutException, InterruptedException {
        ValueCodec codec = session.values().codec();
        return switch (payload) {
            case Payload.Inline inline ->
                inputOf(MemorySegment.ofArray(inline.bytes()), () -> codec.decode(inline.bytes()), function);
            case Payload.Gathered gathered -> TaskKeys.list(inputsOf(gathered.parts()));
            case Payload.Stored stored -> {
                TaskKeys.Input input = inputs.get(stored.blob());
                if (input == null) {
                    try (View view = open(stored)) {
                        input = inputOf(view.bytes(), () -> codec.decode(view), function);
                    }
                    inputs.put(stored.blob(), input);
                }
                yield input;
            }
        };
    }

    /** Decodes what has objects in it: its bytes do not say what code they bring, and may differ between equal values. */
    private TaskKeys.Input inputOf(MemorySegment bytes, Supplier<@Nullable Object> decoding, boolean function) {
        if (!ValueCodec.holdsObjects(bytes)) {
            return ValueCodec.isText(bytes) ? keys.argument(decoding.get()) : TaskKeys.data(digestOf(bytes));
        }
        if (bytes.byteSize() > Runtime.getRuntime().maxMemory() / HEAP_PER_DECODED_BYTE) {
            return TaskKeys.unread(digestOf(bytes), "a value is too large for the driver to look into");
        }
        Object value = decoding.get();
        if (!function) {
            return keys.argument(value);
        }
        if (value instanceof WithStatics with) {
            var statics = with.pathsAndValues(session.values().codec());
            var plain = keys.function(with.function());
            return statics.isEmpty() ? plain : keys.withStatics(plain, statics);
        }
        return value instanceof VariadicTask command
                ? keys.command(command.identity())
                : keys.function(requireNonNull(value));
    }

    private static String digestOf(MemorySegment bytes) {
        return new CacheKeys().add(List.of(bytes)).finish();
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
                    results.add(session.values().store(List.of(bytes), bytes.byteSize()));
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
                    } else {
                        results.add(MemorySegment.ofArray(((Payload.Inline) result).bytes()));
                    }
                }
                TaskKey key;
                synchronized (missed) {
                    key = missed.remove(order.entry());
                    missedWeight -= weightOf(key);
                }
                keys.checkCodeUnchanged();
                cache.write(order.entry(), results, key == null ? "" : key.description());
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
        keys.close();
    }
}
