package dev.troupe.internal.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A program that the C library has started as the leader of a session, with no input. The JDK takes two more programs
 * to get there, its own helper and {@code setsid}, which is most of the cost of a short one.
 */
@SuppressWarnings("restricted") // Workers have native access.
final class SpawnedProcess extends Process {
    // These are glibc's on x86-64 and ARM64. The room is more than any of its structures needs.
    private static final int CLOSE_ON_EXEC = 0x80000;
    private static final int SET_MASK_AND_SESSION = 0x88;
    private static final int ROOM = 1024;
    private static final int WORDS = 6;

    /** Came with glibc 2.34, after the others that are used here. */
    private static final String CLOSE_FROM = "posix_spawn_file_actions_addclosefrom_np";

    private static final Linker LINKER = Linker.nativeLinker();
    private static final Map<String, Optional<MemorySegment>> FUNCTIONS = new ConcurrentHashMap<>();

    /** Each parameter of these functions takes one register, so one signature serves for all. */
    private static final MethodHandle CALL = LINKER.downcallHandle(FunctionDescriptor.of(
            ValueLayout.JAVA_INT,
            Collections.nCopies(WORDS, ValueLayout.JAVA_LONG).toArray(MemoryLayout[]::new)));

    private static final boolean IS_POSSIBLE = find(CLOSE_FROM).isPresent()
            && "UTF-8".equals(System.getProperty("sun.jnu.encoding"))
            && new File("/proc/self/fd").exists();

    private static final Executor WAITERS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("troupe-waiter").daemon().factory());

    private final int pid;
    private final CompletableFuture<Integer> code;

    private final InputStream output;
    private final InputStream errors;

    private SpawnedProcess(int pid, InputStream output, InputStream errors) {
        this.output = output;
        this.errors = errors;
        this.pid = pid;
        code = CompletableFuture.supplyAsync(this::reap, WAITERS);
    }

    private static Optional<MemorySegment> find(String function) {
        return FUNCTIONS.computeIfAbsent(function, LINKER.defaultLookup()::find);
    }

    private static int call(String function, long... arguments) {
        long[] a = Arrays.copyOf(arguments, WORDS);
        try {
            return (int) CALL.invokeExact(find(function).orElseThrow(), a[0], a[1], a[2], a[3], a[4], a[5]);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + function, e);
        }
    }

    /** Returns null if it cannot be started in this way, as a script with no {@code #!} cannot. */
    static @Nullable Process start(Path program, ProcessBuilder builder) throws IOException {
        List<String> env = builder.environment().entrySet().stream()
                .map(each -> each.getKey() + "=" + each.getValue())
                .toList();
        // Only the JDK has the bytes of a variable that is not text.
        if (!IS_POSSIBLE
                || Stream.concat(env.stream(), builder.command().stream())
                        .anyMatch(text -> text.indexOf('\uFFFD') >= 0 || text.indexOf(0) >= 0)) {
            return null;
        }
        try (Arena arena = Arena.ofConfined();
                Pipe out = Pipe.open(arena);
                Pipe err = Pipe.open(arena)) {
            ToLongFunction<Object> text =
                    value -> arena.allocateFrom(value.toString()).address();
            long actions = arena.allocate(ROOM, Long.BYTES).address();
            long attributes = arena.allocate(ROOM, Long.BYTES).address();
            MemorySegment pid = arena.allocate(ValueLayout.JAVA_INT);
            int error = call("posix_spawn_file_actions_init", actions)
                    | call("posix_spawn_file_actions_addopen", actions, 0, text.applyAsLong("/dev/null"))
                    | call("posix_spawn_file_actions_adddup2", actions, out.writer, 1)
                    | call("posix_spawn_file_actions_adddup2", actions, err.writer, 2)
                    | call(CLOSE_FROM, actions, 3)
                    | call(
                            "posix_spawn_file_actions_addchdir_np",
                            actions,
                            text.applyAsLong(Objects.toString(builder.directory(), ".")))
                    | call("posix_spawnattr_init", attributes)
                    | call("posix_spawnattr_setflags", attributes, SET_MASK_AND_SESSION);
            if (error == 0) {
                error = call(
                        "posix_spawn",
                        pid.address(),
                        text.applyAsLong(program),
                        actions,
                        attributes,
                        arrayOf(builder.command(), arena),
                        arrayOf(env, arena));
            }
            var _ = call("posix_spawn_file_actions_destroy", actions);
            out.used = err.used = error == 0;
            return error == 0 ? new SpawnedProcess(pid.get(ValueLayout.JAVA_INT, 0), out.reader, err.reader) : null;
        }
    }

    /** Closing it closes the end that the program writes to, and the other too unless that is used. */
    private static final class Pipe implements AutoCloseable {
        final InputStream reader;
        final int writer;
        boolean used;

        private Pipe(InputStream reader, int writer) {
            this.reader = reader;
            this.writer = writer;
        }

        static Pipe open(Arena arena) throws IOException {
            MemorySegment ends = arena.allocate(ValueLayout.JAVA_INT, 2);
            if (call("pipe2", ends.address(), CLOSE_ON_EXEC) != 0) {
                throw new IOException("there are too many open files");
            }
            int[] numbers = ends.toArray(ValueLayout.JAVA_INT);
            try {
                return new Pipe(
                        Channels.newInputStream(FileChannel.open(Path.of("/proc/self/fd/" + numbers[0]))), numbers[1]);
            } catch (IOException e) {
                var _ = call("close", numbers[1]);
                throw e;
            } finally {
                var _ = call("close", numbers[0]);
            }
        }

        @Override
        public void close() throws IOException {
            var _ = call("close", writer);
            if (!used) {
                reader.close();
            }
        }
    }

    private static long arrayOf(List<String> texts, Arena arena) {
        MemorySegment bytes = arena.allocateFrom(String.join("\0", texts));
        long[] pointers = new long[texts.size() + 1];
        for (int i = 0, offset = 0; i < texts.size(); offset += texts.get(i++).getBytes(UTF_8).length + 1) {
            pointers[i] = bytes.address() + offset;
        }
        return arena.allocateFrom(ValueLayout.JAVA_LONG, pointers).address();
    }

    private int reap() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(ValueLayout.JAVA_INT);
            while (call("waitpid", pid, status.address()) != pid) {
                if (call("kill", pid) != 0) {
                    // A wait for its handle has taken the code, which happens only when it is being killed.
                    return 128 + 9;
                }
            }
            int word = status.get(ValueLayout.JAVA_INT, 0);
            return (word & 0x7f) == 0 ? word >> 8 & 0xff : 128 + (word & 0x7f);
        }
    }

    @Override
    public long pid() {
        return pid;
    }

    @Override
    public int waitFor() throws InterruptedException {
        try {
            return code.get();
        } catch (ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public int exitValue() {
        if (isAlive()) {
            throw new IllegalThreadStateException("it has not exited");
        }
        return code.join();
    }

    @Override
    public boolean isAlive() {
        return !code.isDone();
    }

    @Override
    public CompletableFuture<Process> onExit() {
        return code.thenApply(_ -> this);
    }

    @Override
    public void destroy() {
        ProcessHandle.of(pid).filter(_ -> isAlive()).ifPresent(ProcessHandle::destroy);
    }

    @Override
    public OutputStream getOutputStream() {
        return OutputStream.nullOutputStream();
    }

    @Override
    public InputStream getInputStream() {
        return output;
    }

    @Override
    public InputStream getErrorStream() {
        return errors;
    }
}
