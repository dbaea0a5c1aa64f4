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
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Starts one program, and follows it and its descendants on a thread of this JVM, as their tracer.
 *
 * <p>A filter can be put on a program only by the thread that starts it, and until there is a tracer the calls that it stops fail.
 * So a thread that does nothing else takes the filter and starts the program, which waits at a FIFO until it has been seized.
 */
public final class Watch implements OwnedProcess.Launcher {
    private static final String IMPOSSIBLE =
            "its node cannot watch which files it reads: that takes Linux 5.9, glibc 2.34, and leave to use ptrace";

    private static final int CONTINUE = 7;
    private static final int SEIZE = 0x4206;
    private static final int LISTEN = 0x4208;
    private static final int GET_CALL = 0x420e;

    /** Forks, vforks, clones, execs and the filter's stops; and all die with the tracer. */
    private static final int OPTIONS = 0x2 | 0x4 | 0x8 | 0x10 | 0x80 | 0x100000;

    private static final int EXEC_EVENT = 4;
    private static final int FILTER_EVENT = 7;
    private static final int STOP_EVENT = 128;

    /** Those of this thread alone, so that other programs' codes stay where they are. */
    private static final int ALL_OWN_TRACEES = 0x40000000 | 0x20000000;

    private static final int SIGTRAP = 5;
    private static final int SIGKILL = 9;
    private static final int CALL_WORDS = 11;
    private static final int OWNER_ONLY = 0x180;
    private static final Duration LONGEST_SEARCH = Duration.ofSeconds(30);

    private static final AtomicInteger STARTED = new AtomicInteger();

    private final TraceRecorder recorder;
    private final CallReader reader;
    private final CompletableFuture<Optional<Process>> process = new CompletableFuture<>();
    private final CompletableFuture<Integer> code = new CompletableFuture<>();
    private final Semaphore spawned = new Semaphore(0);
    private final Semaphore over = new Semaphore(0);
    private int root;
    private boolean executed;

    /** What the program does within these folders is left out. */
    public Watch(List<Path> own) throws IOException {
        List<Path> real = new ArrayList<>();
        for (Path folder : own) {
            real.add(folder.toFile().getCanonicalFile().toPath());
        }
        recorder = new TraceRecorder(real);
        reader = new CallReader(recorder);
    }

    /** Notes a port of Troupe's own, which is no source of data. */
    public void allow(int port) {
        recorder.serves(Trace.port(port));
    }

    public Trace trace() {
        return recorder.trace();
    }

    /** The program gets no input. If it cannot be watched it runs all the same, and its trace says so. */
    @Override
    public Process launch(ProcessBuilder builder) throws IOException {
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
                        while (!executed && serveNext()) {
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
        while (serveNext()) {
            // Until the last descendant has gone.
        }
    }

    /** Returns the id of the process that waits at the gate, or 0 if none is found. */
    private int startHeld(PosixSpawn spawn) {
        // A process has the name of its thread until it is a program. The kernel keeps 15 letters.
        String name = "troupe-" + Integer.toHexString(STARTED.incrementAndGet());
        Thread.ofPlatform().name(name).daemon().start(() -> {
            try {
                // From here on this thread cannot open a file, so it must not load a class.
                if (CallFilter.install()) {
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
            Optional<ProcessHandle> child = ProcessHandle.current()
                    .children()
                    .filter(each -> name.equals(nameOf(each)))
                    .findAny();
            if (child.isPresent()) {
                return (int) child.get().pid();
            }
        }
        return 0;
    }

    private static @Nullable String nameOf(ProcessHandle child) {
        try {
            return Files.readString(Path.of("/proc/" + child.pid() + "/comm")).strip();
        } catch (IOException _) {
            return null;
        }
    }

    /** Returns false if no process is left. */
    private boolean serveNext() {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment status = arena.allocate(ValueLayout.JAVA_INT);
            int thread = call("waitpid", -1, status.address(), ALL_OWN_TRACEES);
            if (thread < 0) {
                return false;
            }
            int word = status.get(ValueLayout.JAVA_INT, 0);
            if ((word & 0xff) != 0x7f) {
                reader.ended(thread);
                if (thread == root) {
                    code.complete(PosixSpawn.codeOf(word));
                }
                return true;
            }
            int signal = word >> 8 & 0xff;
            int event = word >> 16;
            if (event == FILTER_EVENT || event == EXEC_EVENT) {
                executed |= event == EXEC_EVENT;
                record(new StoppedThread(thread, arena), event == EXEC_EVENT);
            }
            // One that a signal has stopped stays so.
            int order = event == STOP_EVENT && signal != SIGTRAP ? LISTEN : CONTINUE;
            var _ = call("ptrace", order, thread, 0, event == 0 ? signal : 0);
            return true;
        }
    }

    private void record(StoppedThread thread, boolean started) {
        MemorySegment found = thread.arena().allocate(ValueLayout.JAVA_LONG, CALL_WORDS);
        try {
            if (call("ptrace", GET_CALL, thread.id(), found.byteSize(), found.address()) <= 0) {
                throw new IOException("the kernel does not tell its calls");
            }
            SystemCall made = SystemCall.of((int) found.getAtIndex(ValueLayout.JAVA_LONG, 3));
            if (found.getAtIndex(ValueLayout.JAVA_INT, 1) != CallFilter.ARCHITECTURE) {
                recorder.missed("it starts a 32-bit program, which cannot be watched");
            } else if (started) {
                reader.started(thread);
            } else if (made != null) {
                reader.read(thread, made, found.asSlice(4L * Long.BYTES).toArray(ValueLayout.JAVA_LONG));
            }
        } catch (CharacterCodingException | InvalidPathException _) {
            recorder.missed(TraceRecorder.NO_TEXT);
        } catch (IOException | RuntimeException e) {
            // One that has been killed meanwhile makes no call.
            if (call("ptrace", GET_CALL, thread.id(), found.byteSize(), found.address()) > 0) {
                recorder.missed("one of its processes cannot be watched: " + e.getMessage());
            }
        }
        if (recorder.isKilled()) {
            // Once the program has gone, its id may be another's.
            if (!code.isDone()) {
                var _ = call("kill", -root, SIGKILL);
            }
            var _ = call("kill", thread.id(), SIGKILL);
        }
    }
}
