package dev.troupe.testkit;

import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.testkit.NodeMain;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The command line of a node's JVM, tuned to start cheaply rather than to run fast. */
final class NodeJvm {
    private static final List<String> FLAGS = List.of(
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xms64m",
            "-Xmx512m",
            "-XX:-UsePerfData",
            "-XX:+ExitOnOutOfMemoryError",
            "--enable-native-access=ALL-UNNAMED",
            "--sun-misc-unsafe-memory-access=allow",
            "-Dslf4j.provider=org.slf4j.simple.SimpleServiceProvider",
            "-Dslf4j.internal.verbosity=WARN",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
            "-Dorg.slf4j.simpleLogger.log.dev.troupe=info",
            "-Dorg.slf4j.simpleLogger.log.org.apache.pekko.cluster.Cluster=info",
            "-Dorg.slf4j.simpleLogger.showDateTime=true",
            "-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS",
            "-Dorg.slf4j.simpleLogger.showThreadName=false",
            "-Dorg.slf4j.simpleLogger.showShortLogName=true");

    /** A resource and no dependency, so that the testkit brings no second logging back end into its users' tests. */
    private static final String LOGGING_JAR = "slf4j-simple.jar";

    private static final int ARCHIVES_KEPT = 3;

    private static final List<Path> CLASS_PATH = classPath();

    /** What goes into the archive. It changes seldom, unlike Troupe's own modules during their build. */
    private static final List<Path> LIBRARIES =
            CLASS_PATH.stream().filter(entry -> !isTroupes(entry)).toList();

    private static @Nullable List<String> archiveFlags;

    private NodeJvm() {}

    /** The folder is the node's own, and gets a copy of its logging back end. */
    static ProcessBuilder command(Path folder, List<String> options, String... arguments) throws IOException {
        Path logging = folder.resolve(LOGGING_JAR);
        try (InputStream jar = NodeJvm.class.getResourceAsStream(LOGGING_JAR)) {
            Files.copy(jar, logging, StandardCopyOption.REPLACE_EXISTING);
        }
        List<String> command =
                java(Stream.concat(CLASS_PATH.stream(), Stream.of(logging)).toList(), options);
        command.add(NodeMain.class.getName());
        command.addAll(List.of(arguments));
        return new ProcessBuilder(command).redirectInput(new File("/dev/null"));
    }

    /**
     * Returns the flags that make a node map its libraries' classes from an archive, which halves the cost of its start. The
     * archive is made on first use, and kept in Troupe's home. Nodes do without it if it cannot be made.
     */
    static synchronized List<String> archiveFlags(Path scratch) {
        if (archiveFlags == null) {
            Path archive = Home.directory().resolve("testkit").resolve(fingerprint() + ".jsa");
            try {
                if (!Files.exists(archive)) {
                    makeArchive(archive, Files.createTempDirectory(scratch, ""));
                }
                archiveFlags = List.of("-XX:SharedArchiveFile=" + archive);
            } catch (IOException e) {
                System.err.println("Test nodes will start slowly, without an archive of their classes: " + e);
                archiveFlags = List.of();
            }
        }
        return archiveFlags;
    }

    private static void makeArchive(Path archive, Path scratch) throws IOException {
        Path classes = scratch.resolve("classes");
        int port = TestPorts.next();
        Path settings = NodeConfig.head("rehearsal").writeTo(scratch, port, List.of("127.0.0.1:" + port));
        run(command(
                scratch,
                List.of("-XX:DumpLoadedClassList=" + classes, "-Dtroupe.home=" + scratch),
                settings.toString(),
                "exit"));

        Path folder = Files.createDirectories(archive.getParent());
        try (Stream<Path> old = Files.list(folder)) {
            old.map(Path::toFile)
                    .sorted(Comparator.comparingLong(File::lastModified).reversed())
                    .skip(ARCHIVES_KEPT - 1)
                    .forEach(File::delete);
        }
        Path draft = folder.resolve(ProcessHandle.current().pid() + ".part");
        run(new ProcessBuilder(java(
                LIBRARIES,
                List.of("-Xshare:dump", "-XX:SharedClassListFile=" + classes, "-XX:SharedArchiveFile=" + draft))));
        AtomicFile.rename(draft, archive);
    }

    private static void run(ProcessBuilder command) throws IOException {
        Process process = command.redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            if (!process.waitFor(2, TimeUnit.MINUTES) || process.exitValue() != 0) {
                throw new IOException("a JVM that makes it has failed");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("interrupted", e);
        } finally {
            process.destroyForcibly();
        }
    }

    private static List<String> java(List<Path> classPath, List<String> options) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(FLAGS);
        command.addAll(options);
        command.add("-cp");
        command.add(classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator)));
        return command;
    }

    /** A JVM checks an archive against its jars, so two class paths with one fingerprint cost only speed. */
    private static String fingerprint() {
        Stream<String> jars =
                LIBRARIES.stream().map(Path::toFile).map(jar -> jar + " " + jar.length() + " " + jar.lastModified());
        return Integer.toHexString(Stream.concat(Stream.of(Runtime.version().toString()), jars)
                .toList()
                .hashCode());
    }

    /**
     * Returns the test's jars, among which are the node's libraries, and after them Troupe's modules. The test's own folders are
     * left out, so nodes lack its classes. So is the command's jar, whose manifest would bring every library a second time.
     */
    private static List<Path> classPath() {
        Set<Path> names = new HashSet<>();
        return ClassPaths.of(NodeJvm.class.getClassLoader()).stream()
                .filter(entry -> Files.isDirectory(entry) ? isTroupes(entry) : names.add(entry.getFileName()))
                .filter(entry -> !String.valueOf(entry.getFileName()).matches("(troupe|surefire.*)\\.jar"))
                .sorted(Comparator.comparing(NodeJvm::isTroupes))
                .toList();
    }

    private static boolean isTroupes(Path entry) {
        return String.valueOf(entry.getFileName()).startsWith("troupe-")
                || (entry.endsWith("classes") && Files.isDirectory(entry.resolve("dev/troupe")));
    }
}
