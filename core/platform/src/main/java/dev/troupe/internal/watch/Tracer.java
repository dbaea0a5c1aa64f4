package dev.troupe.internal.watch;

import static dev.troupe.internal.process.NativeCalls.call;

import dev.troupe.internal.process.OwnedProcess;
import dev.troupe.internal.process.PosixSpawn;
import dev.troupe.internal.process.TemporaryFolder;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Starts one program, and follows it and its descendants on a thread of this JVM, as their tracer.
 *
 * <p>A filter can be put on a program only by the thread that starts it, and until there is a tracer the calls that it stops fail.
 * So a thread that does nothing else takes any filter and starts the program, which waits at a FIFO until it has been seized.
 */
abstract class Tracer implements OwnedProcess.Launcher {
    static final int EXEC_EVENT = 4;

    private static final String IMPOSSIBLE =
            "its node cannot watch which files it reads: that takes Linux 5.9, glibc 2.34, and leave to use ptrace";

    private static final int DETACH = 17;
    private static final int SEIZE = 0x4206;
    private static final int LISTEN = 0x4208;
    private static final int GET_CALL = 0x420e;

    /** Forks, vforks, clones, execs and the filter's stops, with calls told from signals; and all die with the tracer. */
    private static final int OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x80 | 0x100000;

    private static final int STOP_EVENT = 128;

    /** Those of this thread alone, so that other programs' codes stay where they are. */
    private static final int ALL_OWN_TRACEES = 0x40000000 | 0x20000000;

    private static final int NO_WAIT = 1;
    private static final int PIDFD_OPEN = 434;
    private static final int READABLE = 1;
    private static final int SIGTRAP = 5;
    private static final int SIGKILL = 9;
    private static final int CALL_WORDS = 11;
    private static final int LEAVING_CALL = 2;
    private static final int OWNER_ONLY = 0x180;
    private static final long SEARCH_PAUSE_NANOS = 50_000;
    private static final Duration LONGEST_SEARCH = Duration.ofSeconds(30);

    private static final AtomicInteger STARTED = new AtomicInteger();

    private final UseRecorder recorder;
    private final CallReader reader;
    private final CompletableFuture<Optional<Process>> process = new CompletableFuture<>();
    private final CompletableFuture<Integer> code = new CompletableFuture<>();
    private final Semaphore spawned = new Semaphore(0);
    private final Semaphore over = new Semaphore(0);
    private int root;
    private boolean executed;
    private boolean rootDetached;

    Tracer(UseRecorder recorder) {
        this.recorder = recorder;
        reader = new CallReader(recorder);
    }

    /** Runs on the thread that then starts the program, and returns whether that may go on. */
    abstract boolean prepare();

    /** Must resume the thread or detach from it. The event is 0 at a signal and at a call that no filter has stopped. */
    abstract void stopped(StoppedThread thread, int event, int signal);

    void ended(int thread) {}

    /** Comes before any stop. The builder's command begins with {@code setsid}. */
    void starting(ProcessBuilder builder) throws IOException {}

    /** The program gets no input. If it cannot be watched it runs all the same, and the recorder hears so. */
    @Override
    public final Process launch(ProcessBuilder builder) throws IOException {
        Thread.ofPlatform().name("troupe-watch").daemon().start(() -> {
            try {
                follow(builder);
            } catch (IOException | RuntimeException e) {
                recorder.missed("its node cannot watch which files it reads: " + e);
            } finally {
                over.release();
                process.complete(Optional.empty());
                code.complete(128 + SIGKILL);
            }
        });
        Optional<Process> watched = process.join();
        if (watched.isPresent()) {
            return watched.get();
        }
        recorder.missed(IMPOSSIBLE);
        return builder.start();
    }

    private void follow(ProcessBuilder builder) throws IOException {
        if (OwnedProcess.SETSID.isEmpty()
                || !Set.of("amd64", "aarch64").contains(System.getProperty("os.arch"))
                || !PosixSpawn.isPossible()) {
            return;
        }
        starting(builder);
        Path gate = TemporaryFolder.path().resolve("troupe-gate-" + UUID.randomUUID());
        try (Arena arena = Arena.ofConfined();
                PosixSpawn spawn = PosixSpawn.heldAt(gate, CallFilter.UNWATCHED_OPEN, builder, arena)) {
            if (call("mkfifo", arena.allocateFrom(gate.toString()).address(), OWNER_ONLY) != 0) {
                throw new IOException("cannot make " + gate);
            }
            root = startHeld(spawn);
            try {
                if (root != 0 && call("ptrace", SEIZE, root, 0, OPTIONS) == 0) {
                    try (var _ = new RandomAccessFile(gate.toFile(), "rw")) {
                        while (!executed && serveNext(true)) {
                            // It has a few calls to make before it is the program.
                        }
                    }
                }
            } finally {
                if (root != 0 && !executed && !code.isDone()) {
                    var _ = call("kill", root, SIGKILL);
                    var _ = call("waitpid", root);
                }
                // One that was not found goes on without a tracer, and so fails to start.
                try (var _ = new RandomAccessFile(gate.toFile(), "rw")) {
                    spawned.acquireUninterruptibly();
                }
            }
            if (executed) {
                process.complete(Optional.of(spawn.process(code)));
            }
        } finally {
            Files.deleteIfExists(gate);
        }
        while (serveNext(true)) {
            // Until the last descendant has gone.
        }
        if (rootDetached) {
            var _ = code.join();
        }
    }

    /** Returns the id of the process that waits at the gate, or 0 if none is found. */
    private int startHeld(PosixSpawn spawn) {
        // A process has the name of its thread until it is a program. The kernel keeps 15 letters.
        String name = "troupe-" + Integer.toHexString(STARTED.incrementAndGet());
        AtomicInteger starter = new AtomicInteger();
        Thread.ofPlatform().name(name).daemon().start(() -> {
            try {
                starter.set(call("gettid"));
                // With a filter this thread cannot open a file, so it must not load a class.
                if (prepare()) {
                    var _ = spawn.run();
                }
            } finally {
                spawned.release();
            }
            // A program may ask for a signal at the end of the thread that has started it.
            over.acquireUninterruptibly();
        });
        long endNanos = System.nanoTime() + LONGEST_SEARCH.toNanos();
        while (spawned.availablePermits() == 0 && System.nanoTime() - endNanos < 0) {
            int child = starter.get() == 0 ? 0 : childOf(starter.get(), name);
            if (child != 0) {
                return child;
            }
            LockSupport.parkNanos(SEARCH_PAUSE_NANOS);
        }
        return 0;
    }

    /** Returns 0 if the thread has none yet. */
    private static int childOf(int thread, String name) {
        try {
            String id = Files.readString(Path.of("/proc/self/task/" + thread + "/children"))
                    .strip();
            return id.isEmpty() ? 0 : Integer.parseInt(id);
        } catch (IOException _) {
            // This kernel does not list them, so all of the machine's processes are read.
            return ProcessHandle.current()
                    .children()
                    .filter(each -> name.equals(nameOf(each)))
                    .mapToInt(each -> (int) each.pid())
                    .findAny()
                    .orElse(0);
        }
    }

    private static @Nullable String nameOf(ProcessHandle child) {
        try {
            return Files.readString(Path.of("/proc/" + child.pid() + "/comm")).strip();
        } catch (IOException _) {
            return null;
        }
    }

    /** Serves one stop or end, and returns false if there is none. */
    final boolean serveNext(boolean wait) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(ValueLayout.JAVA_INT);
            int thread = call("waitpid", -1, status.address(), ALL_OWN_TRACEES | (wait ? 0 : NO_WAIT));
            if (thread <= 0) {
                return false;
            }
            int word = status.get(ValueLayout.JAVA_INT, 0);
            if ((word & 0xff) == 0x7f) {
                executed |= word >> 16 == EXEC_EVENT;
                stopped(new StoppedThread(thread, arena), word >> 16, word >> 8 & 0xff);
            } else {
                reader.ended(thread);
                ended(thread);
                if (thread == root) {
                    code.complete(PosixSpawn.codeOf(word));
                }
            }
            return true;
        }
    }

    /** A thread that a signal has stopped stays so. */
    static void resume(int order, int thread, int event, int signal) {
        var _ = call(
                "ptrace",
                event == STOP_EVENT && signal != SIGTRAP ? LISTEN : order,
                thread,
                0,
                event == 0 ? signal : 0);
    }

    /** Leaves a stopped thread to itself, with this signal or 0. */
    final void detach(int thread, int signal) {
        if (call("ptrace", DETACH, thread, 0, signal) == 0 && thread == root && !rootDetached && !code.isDone()) {
            rootDetached = true;
            Thread.ofPlatform().name("troupe-unwatched").daemon().start(this::awaitRoot);
        }
    }

    /** It waits at a descriptor, as {@code waitpid} would take the stops of a thread that is still traced and gets the program's id by an exec. */
    private void awaitRoot() {
        try (Arena arena = Arena.ofConfined()) {
            int handle = call("syscall", PIDFD_OPEN, root);
            long wanted =
                    arena.allocateFrom(ValueLayout.JAVA_INT, handle, READABLE).address();
            while (handle >= 0 && call("poll", wanted, 1, -1) <= 0) {
                // A signal has come.
            }
            var _ = call("close", handle);
            MemorySegment status = arena.allocate(ValueLayout.JAVA_INT);
            if (call("waitpid", root, status.address()) == root) {
                code.complete(PosixSpawn.codeOf(status.get(ValueLayout.JAVA_INT, 0)));
            }
        }
    }

    final void killAllWith(int thread) {
        // Once the program has gone, its id may be another's.
        if (!code.isDone()) {
            var _ = call("kill", -root, SIGKILL);
        }
        var _ = call("kill", thread, SIGKILL);
    }

    /** Tells the recorder of a program that a thread will become without a stop at that call. */
    final void recordAhead(StoppedThread thread, Path program) {
        try {
            reader.execute(thread, recorder.resolve(thread.id(), program, Trace.Use.READ));
        } catch (IOException | RuntimeException e) {
            recorder.missed("one of its processes cannot be watched: " + e.getMessage());
        }
    }

    /** Tells the recorder what a thread's new program or next call uses, and returns that call if it is one that matters. */
    final @Nullable SystemCall record(StoppedThread thread, boolean started) {
        MemorySegment found = thread.arena().allocate(ValueLayout.JAVA_LONG, CALL_WORDS);
        SystemCall made = null;
        try {
            if (call("ptrace", GET_CALL, thread.id(), found.byteSize(), found.address()) <= 0) {
                throw new IOException("the kernel does not tell its calls");
            }
            if (found.getAtIndex(ValueLayout.JAVA_INT, 1) != CallFilter.ARCHITECTURE) {
                recorder.missed("it starts a 32-bit program, which cannot be watched");
            } else if (started) {
                reader.started(thread);
            } else if (found.get(ValueLayout.JAVA_BYTE, 0) != LEAVING_CALL) {
                int number = (int) found.getAtIndex(ValueLayout.JAVA_LONG, 3);
                long[] arguments = found.asSlice(4L * Long.BYTES).toArray(ValueLayout.JAVA_LONG);
                recorder.calls(thread, number, arguments);
                SystemCall known = SystemCall.of(number);
                if (number == CallFilter.IO_URING_SETUP) {
                    recorder.missed("it uses io_uring");
                } else if (known != null && known.matters(arguments)) {
                    made = known;
                    reader.read(thread, made, arguments);
                }
            }
        } catch (CharacterCodingException | InvalidPathException _) {
            recorder.missed(UseRecorder.NO_TEXT);
        } catch (IOException | RuntimeException e) {
            // One that has been killed meanwhile makes no call.
            if (call("ptrace", GET_CALL, thread.id(), found.byteSize(), found.address()) > 0) {
                recorder.missed("one of its processes cannot be watched: " + e.getMessage());
            }
        }
        return made;
    }
}
