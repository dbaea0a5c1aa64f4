package dev.troupe.internal.process;

import static dev.troupe.internal.process.NativeCalls.call;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** One start of a program by the C library, with no input and a pipe for each output. */
public final class PosixSpawn implements AutoCloseable {
    // These are glibc's on x86-64 and ARM64. The room is more than any of its structures needs.
    private static final int SET_GROUP = 0x02;
    private static final int SET_MASK = 0x08;
    private static final int ROOM = 1024;

    /** Came with glibc 2.34, after the others that are used here. */
    private static final String CLOSE_FROM = "posix_spawn_file_actions_addclosefrom_np";

    private static final boolean IS_POSSIBLE = new File("/proc/self/fd").exists() && NativeCalls.has(CLOSE_FROM);

    private final Arena arena;
    private final OutputPipe out;
    private final OutputPipe err;
    private final long actions;
    private final long attributes;
    private final MemorySegment pid;
    private long[] arguments = {};
    private int error;

    private PosixSpawn(Arena arena) throws IOException {
        this.arena = arena;
        out = OutputPipe.open(arena);
        try {
            err = OutputPipe.open(arena);
        } catch (IOException e) {
            out.close();
            throw e;
        }
        actions = arena.allocate(ROOM, Long.BYTES).address();
        attributes = arena.allocate(ROOM, Long.BYTES).address();
        pid = arena.allocate(ValueLayout.JAVA_INT);
        error = call("posix_spawn_file_actions_init", actions)
                | call("posix_spawn_file_actions_adddup2", actions, out.writer, 1)
                | call("posix_spawn_file_actions_adddup2", actions, err.writer, 2)
                | call(CLOSE_FROM, actions, 3)
                | call("posix_spawnattr_init", attributes);
    }

    public static boolean isPossible() {
        return IS_POSSIBLE;
    }

    /** Prepares one that leads a process group, with these variables and those that are encoded already. */
    static PosixSpawn leading(
            Path program, List<String> argv, Path folder, List<String> variables, long[] encoded, Arena arena)
            throws IOException {
        PosixSpawn spawn = new PosixSpawn(arena);
        spawn.prepare(program.toString(), argv, folder, spawn.arrayOf(variables, encoded), SET_MASK | SET_GROUP);
        return spawn;
    }

    /** Prepares one that first opens a FIFO with these flags, and so waits for a writer. The builder names its program by path. */
    public static PosixSpawn heldAt(Path fifo, int flags, ProcessBuilder builder, Arena arena) throws IOException {
        List<String> variables = builder.environment().entrySet().stream()
                .map(each -> each.getKey() + "=" + each.getValue())
                .toList();
        if (!areText(variables) || !areText(builder.command())) {
            throw new IOException("an argument or a variable is not text");
        }
        PosixSpawn spawn = new PosixSpawn(arena);
        spawn.error |= call("posix_spawn_file_actions_addopen", spawn.actions, 0, spawn.text(fifo.toString()), flags);
        spawn.prepare(
                builder.command().getFirst(),
                builder.command(),
                requireNonNull(builder.directory()).toPath(),
                spawn.arrayOf(variables, new long[0]),
                SET_MASK);
        return spawn;
    }

    private void prepare(String program, List<String> argv, Path folder, long variables, int flags) {
        error |= call("posix_spawn_file_actions_addopen", actions, 0, text("/dev/null"))
                | call("posix_spawn_file_actions_addchdir_np", actions, text(folder.toString()))
                | call("posix_spawnattr_setflags", attributes, flags);
        arguments =
                new long[] {pid.address(), text(program), actions, attributes, arrayOf(argv, new long[0]), variables};
    }

    /** Returns whether the program has started. Any thread may call it. */
    public boolean run() {
        return error == 0 && call("posix_spawn", arguments) == 0;
    }

    /** Takes the program that has started. Whoever waits for it completes its code. */
    public Process process(CompletableFuture<Integer> code) {
        return take(code);
    }

    SpawnedProcess take(CompletableFuture<Integer> code) {
        out.used = err.used = true;
        return new SpawnedProcess(pid.get(ValueLayout.JAVA_INT, 0), out, err, code);
    }

    /** Returns the code in what {@code waitpid} gives: 128 plus the signal if the program died of one. */
    public static int codeOf(int status) {
        return (status & 0x7f) == 0 ? status >> 8 & 0xff : 128 + (status & 0x7f);
    }

    /** Only the JDK has the bytes of a variable that is not text, and only it refuses what cannot be passed. */
    static boolean areText(List<String> texts) {
        for (String text : texts) {
            if (text.indexOf(0) >= 0 || text.indexOf('\uFFFD') >= 0) {
                return false;
            }
        }
        return true;
    }

    private long text(String value) {
        return arena.allocateFrom(ValueLayout.JAVA_BYTE, (value + "\0").getBytes(Locales.NATIVE))
                .address();
    }

    private long arrayOf(List<String> texts, long[] more) {
        long[] pointers = new long[texts.size() + more.length + 1];
        System.arraycopy(more, 0, pointers, texts.size(), more.length);
        long next = text(String.join("\0", texts));
        for (int i = 0; i < texts.size(); next += texts.get(i++).getBytes(Locales.NATIVE).length + 1) {
            pointers[i] = next;
        }
        return arena.allocateFrom(ValueLayout.JAVA_LONG, pointers).address();
    }

    @Override
    public void close() {
        var _ = call("posix_spawn_file_actions_destroy", actions);
        out.close();
        err.close();
    }
}
