package dev.troupe.internal.spawn;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TaskBuilder;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.OwnedProcess;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The JDK's ahead-of-time cache of the classes that the command loads, which halves a node's start.
 *
 * <p>A JVM that is given a stale cache may run the old classes in it, so it is never given one: the file is named for
 * the size and time of the JDK and of every jar. {@code bin/troupe} cannot afford a hash. It finds the folder by the
 * file {@code owner}, and takes the cache only if it is newer than all of those, and each still has the time of its
 * namesake in {@code inputs}, as an unpacked archive has the times of its making.
 */
public final class AotCache {
    /** The hidden command that does what a cache should hold. */
    public static final String TRAINING = "rehearse";

    /** Likewise for a second cache, of the commands that only talk to a node. The JVM loads all of a cache at once. */
    public static final String BRIEF_TRAINING = "rehearse-briefly";

    /** Likewise for a program with an embedded cluster, which needs the compiler and nothing of the network. */
    public static final String EMBEDDED_TRAINING = "rehearse-embedded";

    /** The hidden command that builds the caches. */
    public static final String BUILD = "aot";

    static final String USE = "-XX:AOTCache=";
    static final String QUIET = "-Xlog:aot*=off,cds*=off";

    /** A fourth cache is for workers. The rehearsal leaves it under this name in its home. */
    private static final String OF_WORKERS = "workers.tasks";

    private static final Logger LOG = LoggerFactory.getLogger(AotCache.class);
    private static final Duration LONGEST_BUILD = Duration.ofMinutes(30);
    private static final int INSTALLATIONS_KEPT = 4;

    /** A build that nobody asked for is begun so often for one state of the jars, and no sooner than this after the last. */
    private static final int MOST_ATTEMPTS = 3;

    private static final Duration BETWEEN_ATTEMPTS = Duration.ofMinutes(10);
    private static final String ATTEMPTS = ".attempts";

    private final Path root;
    private final Path jdk;
    private final Path jar;
    private final Path folder;

    AotCache(Path root, Path jdk, Path jar) {
        this.root = root;
        this.jdk = jdk;
        this.jar = jar;
        folder = root.resolve(hash(owner()));
    }

    /** Returns nothing if caches are turned off, the user's options rule them out, or this JVM does not run the packaged command. */
    public static Optional<AotCache> ofThisJvm() {
        String classPath = TroupeCommand.classPath();
        boolean packaged = classPath.endsWith("/troupe.jar") && !classPath.contains(File.pathSeparator);
        return packaged
                        && System.getenv().getOrDefault("TROUPE_NO_AOT", "").isEmpty()
                        && !AotConflicts.areIn(System.getenv())
                ? Optional.of(new AotCache(home().resolve("aot"), TroupeCommand.javaHome(), Path.of(classPath)))
                : Optional.empty();
    }

    private static Path home() {
        String other = System.getenv().getOrDefault("TROUPE_AOT_HOME", "");
        return other.isEmpty() ? Home.directory() : Path.of(other).toAbsolutePath();
    }

    public boolean isBuilt() {
        return !options().isEmpty();
    }

    /** Returns the JVM options that use the cache, or none if it is absent or stale. */
    List<String> options() {
        return options(file -> file);
    }

    /** Likewise for a worker. */
    public List<String> workerOptions() {
        return options(file -> file.resolveSibling(OF_WORKERS));
    }

    /** Returns a builder whose worker writes the workers' cache as it exits. */
    public static TaskBuilder recordingWorker(TaskBuilder tasks) {
        return tasks.isolated()
                .jvmOptions("-XX:AOTCacheOutput=" + Home.directory().resolve(OF_WORKERS))
                .env("JDK_AOT_VM_OPTIONS", "-XX:+UnlockDiagnosticVMOptions -XX:-AOTAdapterCaching");
    }

    private List<String> options(UnaryOperator<Path> beside) {
        try {
            Path file = file();
            return Files.exists(file) ? List.of(USE + beside.apply(file), QUIET) : List.of();
        } catch (IOException e) {
            return List.of(); // The jars are being replaced.
        }
    }

    private String owner() {
        return jdk + "\n" + jar + "\n";
    }

    private Set<Path> inputs() throws IOException {
        Set<Path> inputs = new TreeSet<>(List.of(jdk.resolve("lib/modules"), jar));
        try (DirectoryStream<Path> libraries = Files.newDirectoryStream(jar.resolveSibling("lib"))) {
            libraries.forEach(inputs::add);
        }
        return inputs;
    }

    private void noteInputs() throws IOException {
        Path notes = Home.create(folder.resolve("inputs"));
        for (Path input : inputs()) {
            Files.setLastModifiedTime(
                    Home.createFile(notes.resolve(input.getFileName())), Files.getLastModifiedTime(input));
        }
    }

    Path file() throws IOException {
        StringBuilder state = new StringBuilder();
        for (Path input : inputs()) {
            state.append(input + " " + Files.size(input) + " "
                    + Files.getLastModifiedTime(input).to(TimeUnit.MICROSECONDS) + "\n");
        }
        return folder.resolve(hash(state.toString()) + ".aot");
    }

    private static String hash(String text) {
        return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
    }

    /** Builds the cache after a delay, unless the result is closed first. A failure costs only speed, and is logged. */
    public Pending buildAfter(Duration delay) {
        Thread builder = Thread.ofPlatform().name("troupe-aot").daemon().start(() -> {
            try {
                Thread.sleep(delay);
                var _ = build();
            } catch (IOException | RuntimeException e) {
                LOG.info("Nodes will start without an AOT cache: {}", e.toString());
            } catch (InterruptedException e) {
                // It was closed.
            }
        });
        return new Pending(builder);
    }

    /** A build that is yet to come, or under way. */
    public record Pending(Thread builder) implements AutoCloseable {
        @Override
        public void close() {
            builder.interrupt();
            try {
                builder.join();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /**
     * Starts a process that builds the cache and outlives this one, if one is due. It never waits, and a failure costs only
     * speed.
     */
    public void buildInBackground() {
        try {
            if (claimAttempt(Instant.now())) {
                // With no session of its own, as on macOS, it must ignore the signals of its starter's terminal. A new
                // session has a share of the processors to itself, whatever its priority, until that share is lowered
                // too.
                List<String> line = new ArrayList<>(OwnedProcess.SETSID
                        .map(setsid -> List.of(setsid, "/bin/sh", "-c", "echo 19 >/proc/$$/autogroup; exec \"$@\""))
                        .orElse(List.of("/bin/sh", "-c", "trap '' HUP INT; exec \"$@\"")));
                line.add("troupe");
                line.addAll(lowly(List.of("-Xmx64m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"), BUILD));
                ProcessBuilder builder = new ProcessBuilder(line)
                        .directory(root.toFile())
                        .redirectInput(new File("/dev/null"))
                        .redirectErrorStream(true)
                        .redirectOutput(ProcessBuilder.Redirect.DISCARD);
                builder.environment().put("TROUPE_HOME", String.valueOf(root.getParent()));
                var _ = Locales.forJvm(builder).start();
            }
        } catch (IOException | RuntimeException e) {
            LOG.debug("The AOT cache will not be built now", e);
        }
    }

    /**
     * Returns whether to begin a build, and if so counts it first, as it may end in any way. The count is the size of a
     * file, so where nothing can be written nothing is begun.
     */
    boolean claimAttempt(Instant now) throws IOException {
        Path file = file();
        if (Files.exists(file)) {
            return false;
        }
        try (FolderLock lock = FolderLock.tryTake(root).orElse(null)) {
            Path attempts = attemptsAt(file);
            boolean due = lock != null
                    && (!Files.exists(attempts)
                            || (Files.size(attempts) < MOST_ATTEMPTS
                                    && Files.getLastModifiedTime(attempts)
                                            .toInstant()
                                            .isBefore(now.minus(BETWEEN_ATTEMPTS))));
            if (due) {
                Home.create(folder);
                Files.write(attempts, new byte[1], StandardOpenOption.CREATE, StandardOpenOption.APPEND);
                Files.setLastModifiedTime(attempts, FileTime.from(now));
            }
            return due;
        }
    }

    private static Path attemptsAt(Path file) {
        return file.resolveSibling(file.getFileName() + ATTEMPTS);
    }

    /** Returns the cache, after building it at the lowest priority unless this or another process has done so. */
    public Path build() throws IOException, InterruptedException {
        try (var _ = FolderLock.take(root)) {

            Path file = file();
            if (Files.exists(file)) {
                return file;
            }
            try (Stream<Path> stale = Files.list(Home.create(folder))) {
                for (Path each :
                        stale.filter(path -> !path.equals(attemptsAt(file))).toList()) {
                    Folders.delete(each);
                }
            }
            for (Path other : Folders.newestFirst(root).stream()
                    .filter(path -> !path.equals(folder))
                    .skip(INSTALLATIONS_KEPT - 1)
                    .toList()) {
                Folders.delete(other);
            }
            Path scratch = Files.createTempDirectory(folder, "build");
            try {
                Files.writeString(folder.resolve("owner"), owner());
                noteInputs();
                // A rehearsal that made them would have every later start verify the signed jars that issue
                // certificates.
                CredentialsFile.write(scratch.resolve(CredentialsFile.NAME), CredentialsFile.fresh());
                publish(train(scratch, EMBEDDED_TRAINING), file, folder.resolve("programs.embedded"));
                publish(scratch.resolve(OF_WORKERS), file, folder.resolve(OF_WORKERS));
                publish(train(scratch, BRIEF_TRAINING), file, folder.resolve("commands.brief"));
                return publish(train(scratch, TRAINING), file, file);
            } finally {
                Folders.delete(scratch);
            }
        }
    }

    private Path publish(Path draft, Path expected, Path target) throws IOException {
        if (!file().equals(expected)) {
            throw new IOException("the jars changed while the cache was built");
        }
        try (FileChannel written = FileChannel.open(draft, StandardOpenOption.READ)) {
            written.force(true);
        }
        return AtomicFile.rename(draft, target);
    }

    private Path train(Path scratch, String training) throws IOException, InterruptedException {
        String recording = "-XX:AOTConfiguration=" + scratch.resolve("recording");
        Path draft = scratch.resolve("cache");
        // With method profiles in the cache, every node would spend its start compiling what the rehearsal ran.
        run(
                scratch,
                List.of("-XX:AOTMode=record", recording, "-XX:+UnlockDiagnosticVMOptions", "-XX:-AOTRecordTraining"),
                training);
        // Machine code in the cache would suit only this processor, and machines may share a home.
        run(
                scratch,
                List.of(
                        "-XX:AOTMode=create",
                        recording,
                        "-XX:AOTCache=" + draft,
                        "-XX:+UnlockDiagnosticVMOptions",
                        "-XX:-AOTAdapterCaching",
                        "-XX:-AOTReplayTraining"),
                training);
        run(scratch, List.of("-XX:AOTMode=on", "-XX:AOTCache=" + draft), "--version");
        return draft;
    }

    private static List<String> lowly(List<String> options, String argument) {
        List<String> line = new ArrayList<>();
        if (Files.isExecutable(Path.of("/usr/bin/nice"))) {
            line.addAll(List.of("/usr/bin/nice", "-n", "19"));
        }
        line.addAll(TroupeCommand.bare(options));
        line.add(argument);
        return line;
    }

    private void run(Path scratch, List<String> options, String argument) throws IOException, InterruptedException {
        Path log = folder.resolve("build.log");
        ProcessBuilder builder = new ProcessBuilder(lowly(options, argument))
                .redirectInput(new File("/dev/null"))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile());
        builder.environment().put("TROUPE_HOME", scratch.toString());
        // These are for the user's own program, and may name its debugger's port or its cluster.
        builder.environment()
                .keySet()
                .removeAll(Set.of("TROUPE_JAVA_OPTS", "TROUPE_CLUSTER", CredentialsFile.VARIABLE));
        Process process = builder.start();
        try {
            if (!process.waitFor(LONGEST_BUILD) || process.exitValue() != 0) {
                throw new IOException("the AOT cache could not be built; see " + log);
            }
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
    }
}
