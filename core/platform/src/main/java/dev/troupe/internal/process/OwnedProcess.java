package dev.troupe.internal.process;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.spi.Excerpt;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A program that leads a process group of its own. The group ends when the program does, or when this JVM does. */
public final class OwnedProcess implements AutoCloseable {
    /** Starts a program as the leader of a new process group. macOS has none, and there only descendants are ended. */
    public static final Optional<String> SETSID = Stream.of("/usr/bin/setsid", "/bin/setsid")
            .filter(path -> Files.isExecutable(Path.of(path)))
            .findFirst();

    /** What a shell exits with when it finds no such program. */
    public static final int NOT_STARTED = 127;

    private static final int TERMINATED = 128 + 15;
    private static final long OWN_SIGNAL_WAIT_MS = 2_000;

    private final Process process;
    private final boolean listed;
    private boolean ended;
    private volatile boolean lingers;

    public interface Launcher {
        Process launch(ProcessBuilder builder) throws IOException;
    }

    private OwnedProcess(Process process, boolean over) {
        this.process = process;
        listed = !over;
        ended = over;
    }

    /**
     * Starts the builder's command, which is looked for as a shell would: by the builder's own PATH and directory.
     *
     * @throws IOException with words for the user, if it cannot be started
     */
    public static OwnedProcess start(ProcessBuilder builder) throws IOException {
        return start(builder, List.of());
    }

    /** Like {@link #start(ProcessBuilder)}, through a command that ends by executing its further arguments. */
    public static OwnedProcess start(ProcessBuilder builder, List<String> wrapper) throws IOException {
        return of(ProcessGroupReaper.start(null, leading(builder, wrapper)::start), false);
    }

    /** Likewise, for a program that alone has its value of a variable. That leads to it even if this JVM is killed as it starts. */
    public static OwnedProcess start(ProcessBuilder builder, List<String> wrapper, String variable, Launcher launcher)
            throws IOException {
        String mark = variable + "=" + requireNonNull(builder.environment().get(variable));
        ProcessBuilder leader = leading(builder, wrapper);
        return of(ProcessGroupReaper.start(mark, () -> launcher.launch(leader)), false);
    }

    /** Like {@link #start(ProcessBuilder)}, in another way than the JDK's. */
    public static OwnedProcess start(ProcessBuilder builder, Launcher launcher) throws IOException {
        ProcessBuilder leader = leading(builder, List.of());
        return of(ProcessGroupReaper.start(null, () -> launcher.launch(leader)), false);
    }

    /**
     * Like {@link #start(ProcessBuilder)}, in a worker, for a program with no input whose two outputs the caller reads and closes. It waits a moment, in which a short one ends.
     *
     * @param variables those that it has beside this JVM's
     * @param found where programs have just been found on the same PATH, by name; this adds to it
     */
    public static OwnedProcess startQuickly(
            List<String> argv, Path folder, Map<String, String> variables, Map<String, Path> found) throws IOException {
        Path known = found.get(argv.getFirst());
        if (known == null) {
            Locales.check("the program's name", argv.getFirst());
            known = find(argv.getFirst(), folder, variables.getOrDefault("PATH", System.getenv("PATH")));
            if (!known.startsWith(folder)) {
                found.put(argv.getFirst(), known);
            }
        }
        Path program = known;
        if (!SpawnedProcess.IS_POSSIBLE) {
            return start(withoutInput(argv, folder, variables));
        }
        Process process = ProcessGroupReaper.startInSession(() -> {
            Process spawned = SpawnedProcess.start(program, argv, folder, variables);
            return spawned != null
                    ? spawned
                    : leading(withoutInput(argv, folder, variables), List.of()).start();
        });
        return of(process, process instanceof SpawnedProcess spawned && spawned.wasBrief());
    }

    /** The program has these variables beside this JVM's. */
    public static ProcessBuilder withoutInput(List<String> argv, Path folder, Map<String, String> variables) {
        ProcessBuilder builder =
                new ProcessBuilder(argv).directory(folder.toFile()).redirectInput(new File("/dev/null"));
        builder.environment().putAll(variables);
        return builder;
    }

    /** Has a builder's program lead a process group. */
    private static ProcessBuilder leading(ProcessBuilder builder, List<String> wrapper) throws IOException {
        Locales.check(builder);
        List<String> argv = new ArrayList<>(builder.command());
        Path folder =
                builder.directory() == null ? Path.of("") : builder.directory().toPath();
        Path program = find(argv.getFirst(), folder, builder.environment().get("PATH"));
        if (SETSID.isEmpty()) {
            argv.set(0, program.toString());
        }
        argv.addAll(0, wrapper);
        SETSID.ifPresent(setsid -> argv.addAll(0, List.of(setsid, "--")));
        return builder.command(argv);
    }

    /** Returns the program that {@code setsid} is to become, for the builder that a {@link Launcher} is given with no wrapper. */
    public static Path programAfterSetsid(ProcessBuilder leader) throws IOException {
        return find(
                leader.command().get(2),
                requireNonNull(leader.directory()).toPath(),
                leader.environment().get("PATH"));
    }

    private static OwnedProcess of(Process process, boolean over) {
        if (!over) {
            PidFiles.add(process.pid());
        }
        return new OwnedProcess(process, over);
    }

    public static boolean isInstalled(String name) {
        try {
            var _ = find(name, Path.of(""), System.getenv("PATH"));
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    private static Path find(String name, Path directory, @Nullable String path) throws IOException {

        if (name.contains("/")) {
            Path file = directory.resolve(name).toAbsolutePath();
            if (!isProgram(file)) {
                throw new IOException(
                        Files.exists(file) ? name + " is not executable" : "there is no " + file.normalize());
            }
            return file;
        }
        for (String folder : (path == null ? "/usr/bin:/bin" : path).split(":", -1)) {
            Path file = directory.resolve(folder, name);
            if (isProgram(file)) {
                return file.toAbsolutePath();
            }
        }
        throw new IOException("there is no program '" + Excerpt.of(name) + "' on the PATH"
                + (isProgram(directory.resolve(name)) ? "; write ./" + name : ""));
    }

    private static boolean isProgram(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }

    public long pid() {
        return process.pid();
    }

    public OutputStream input() {
        return process.getOutputStream();
    }

    public InputStream output() {
        return process.getInputStream();
    }

    public InputStream errors() {
        return process.getErrorStream();
    }

    /** Signals the whole group, unless it has ended. The name has no {@code SIG}. */
    public synchronized void signal(String name) {
        if (!ended) {
            ProcessGroupReaper.signal(process.pid(), name);
        }
    }

    /** Waits for the program, ends what it has left running, and returns its code: 128 plus the signal if it died of one. */
    public int await() throws InterruptedException {
        int code = process.waitFor();
        if (!lingers) {
            kill();
        }
        return code;
    }

    /**
     * Like {@link #await}, for an owner that would blame the program. Pre-emption sends SIGTERM to the owner too, perhaps
     * a moment later, so the news of that signal is held back until the owner has had time to die of its own.
     */
    public int awaitUnlessPreempted() throws InterruptedException {
        int code = await();
        if (code == TERMINATED) {
            Thread.sleep(OWN_SIGNAL_WAIT_MS);
        }
        return code;
    }

    /** Returns the words that follow its name in a sentence, if its node has killed it for want of memory. */
    public Optional<String> whyKilled() {
        return listed ? PidFiles.whyKilled(process.pid()) : Optional.empty();
    }

    /** From now on the group outlives the program, until {@link #kill}. Returns whether the program still runs. */
    public boolean linger() {
        lingers = true;
        return process.isAlive();
    }

    /** Kills the group. What it has written can still be read. */
    public synchronized void kill() {
        if (!ended) {
            ended = true;
            if (process.isAlive()) {
                // These may have left the group, and the program may not have founded it yet.
                ProcessHandle.of(process.pid()).stream()
                        .flatMap(leader -> Stream.concat(Stream.of(leader), leader.descendants()))
                        .toList()
                        .forEach(ProcessHandle::destroyForcibly);
            }
            ProcessGroupReaper.end(process.pid());
        }
    }

    /** Kills the group, and returns when the program has gone. */
    @Override
    public void close() {
        kill();
        process.onExit().join();
        if (listed) {
            PidFiles.remove(process.pid());
        }
    }
}
