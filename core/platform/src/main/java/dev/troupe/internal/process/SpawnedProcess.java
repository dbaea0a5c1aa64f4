package dev.troupe.internal.process;

import static dev.troupe.internal.process.NativeCalls.call;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A program that the C library has started as the leader of a process group, with no input. The JDK takes two more programs
 * to get there, its own helper and {@code setsid}, which is most of the cost of a short one. It stays in its worker's session, which has
 * no terminal, as Linux would make a scheduling group for a new one.
 */
final class SpawnedProcess extends Process {
    private static final int PIDFD_OPEN = 434;
    private static final int POLLIN = 1;
    private static final int SIGKILL = 9;

    /** Threads cost as much as a program that is shorter than this. */
    private static final long BRIEF_MS = 20;

    static final boolean IS_POSSIBLE = PosixSpawn.isPossible()
            && call("getsid", 0) == ProcessHandle.current().pid()
            && Locales.NATIVE.equals(UTF_8);

    private static final Executor WAITERS = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            2,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Thread.ofPlatform().name("troupe-waiter").daemon().factory());

    private final int pid;
    private final CompletableFuture<Integer> code;
    private final OutputPipe output;
    private final OutputPipe errors;
    private boolean brief;

    SpawnedProcess(int pid, OutputPipe output, OutputPipe errors, CompletableFuture<Integer> code) {
        this.code = code;
        this.output = output;
        this.errors = errors;
        this.pid = pid;
    }

    /** Returns null if it cannot be started in this way, as a script with no {@code #!} cannot. It waits a moment for the program. */
    static @Nullable SpawnedProcess start(Path program, List<String> argv, Path folder, Map<String, String> variables)
            throws IOException {
        List<String> added = new ArrayList<>(variables.size());
        variables.forEach((name, value) -> added.add(name + "=" + value));
        if (!Inherited.IS_TEXT || !PosixSpawn.areText(argv) || !PosixSpawn.areText(added)) {
            return null;
        }
        SpawnedProcess started;
        try (Arena arena = Arena.ofConfined();
                PosixSpawn spawn = PosixSpawn.leading(
                        program, argv, folder, added, Inherited.without(variables.keySet()), arena)) {
            started = spawn.run() ? spawn.take(new CompletableFuture<>()) : null;
        }
        return started == null ? null : started.awaitBriefly();
    }

    /** Gathers its output for a moment, on this thread. */
    private SpawnedProcess awaitBriefly() {
        // Before Linux 5.3 there is no such descriptor.
        int exit = call("syscall", PIDFD_OPEN, pid);
        boolean exited = exit >= 0 && gatherUntil(exit);
        if (exit >= 0) {
            var _ = call("close", exit);
        }
        if (exited) {
            code.complete(reap());
        } else {
            var _ = code.completeAsync(this::reap, WAITERS);
        }
        brief = exited;
        return this;
    }

    /** Returns whether it exited within a moment of its start, and its group has been killed. */
    boolean wasBrief() {
        return brief;
    }

    private boolean gatherUntil(int exit) {
        long endNanos = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(BRIEF_MS);
        boolean exited = false;
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment buffer = arena.allocate(4096);
            while (!output.isFull() && !errors.isFull() && (!exited || output.reader() >= 0 || errors.reader() >= 0)) {
                long leftMs = TimeUnit.NANOSECONDS.toMillis(endNanos - System.nanoTime());
                // Each is a descriptor and two shorts: the events that are asked for, and those that have come.
                MemorySegment polled = arena.allocateFrom(
                        ValueLayout.JAVA_INT,
                        output.reader(),
                        POLLIN,
                        errors.reader(),
                        POLLIN,
                        exited ? -1 : exit,
                        POLLIN);
                if (leftMs <= 0 || call("poll", polled.address(), 3, leftMs) <= 0) {
                    break;
                }
                if (polled.getAtIndex(ValueLayout.JAVA_INT, 1) != POLLIN) {
                    output.gather(buffer);
                }
                if (polled.getAtIndex(ValueLayout.JAVA_INT, 3) != POLLIN) {
                    errors.gather(buffer);
                }
                if (polled.getAtIndex(ValueLayout.JAVA_INT, 5) != POLLIN) {
                    exited = true;
                    var _ = call("kill", -pid, SIGKILL);
                }
            }
        }
        return exited;
    }

    /** This JVM's variables, encoded once, as that would take a tenth as long as a short program. */
    private static final class Inherited {
        private static final List<String> NAMES = List.copyOf(System.getenv().keySet());
        private static final List<String> PAIRS =
                NAMES.stream().map(name -> name + "=" + System.getenv(name)).toList();
        private static final long[] ADDRESSES = PAIRS.stream()
                .mapToLong(pair -> Arena.global().allocateFrom(pair).address())
                .toArray();
        private static final Map<String, Integer> PLACES = IntStream.range(0, NAMES.size())
                .boxed()
                .collect(Collectors.toMap(NAMES::get, place -> place, (first, _) -> first));

        static final boolean IS_TEXT = PosixSpawn.areText(PAIRS);

        static long[] without(Set<String> names) {
            long[] kept = ADDRESSES.clone();
            for (String name : names) {
                Integer place = PLACES.get(name);
                if (place != null) {
                    kept[place] = 0;
                }
            }
            int count = 0;
            for (long address : kept) {
                if (address != 0) {
                    kept[count++] = address;
                }
            }
            return Arrays.copyOf(kept, count);
        }
    }

    private int reap() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(ValueLayout.JAVA_INT);
            while (call("waitpid", pid, status.address()) != pid) {
                if (call("kill", pid) != 0) {
                    // A wait for its handle has taken the code, which happens only when it is being killed.
                    return 128 + SIGKILL;
                }
            }
            return PosixSpawn.codeOf(status.get(ValueLayout.JAVA_INT, 0));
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
        return output.stream();
    }

    @Override
    public InputStream getErrorStream() {
        return errors.stream();
    }
}
