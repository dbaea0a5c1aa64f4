package dev.troupe.testkit;

import dev.troupe.internal.process.TemporaryFolder;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What this JVM holds at one moment. Each thing is a line of text that names it. */
final class Footprint {
    static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Path SELF = Path.of("/proc/self");
    private static final String PID = Long.toString(ProcessHandle.current().pid());

    /** The threads that the JDK and JUnit start on demand and keep, and the one that Troupe keeps for a whole process. */
    private static final Pattern LASTING_THREADS = Pattern.compile(String.join(
            "|",
            "troupe-view-cleaner",
            "process reaper.*",
            "ForkJoinPool\\.commonPool.*",
            "ForkJoinPool-\\d+-delayScheduler",
            "VirtualThread-.*",
            "(Master|Read|Write)-?(Poller|Updater).*",
            "Attach Listener",
            "Keep-Alive-Timer",
            "junit-jupiter-timeout-watcher"));

    private final List<String> things;

    private Footprint(List<String> things) {
        this.things = things;
    }

    static Footprint take() {
        // The JDK opens descriptors for good at its first socket, and when a virtual thread first waits for one.
        waitOnASocket();
        return new Footprint(things(Set.of()));
    }

    private static List<String> things(Set<ProcessHandle> allowed) {
        return Stream.of(threads(), processes(allowed), descriptors(), mappings(), files())
                .flatMap(List::stream)
                .toList();
    }

    void assertNothingAdded(Duration patience) {
        assertNothingAdded(patience, Set::of);
    }

    void assertNothingAdded(Duration patience, Supplier<Set<ProcessHandle>> allowed) {
        if (!Poll.until(patience, () -> isRestored(allowed.get()))) {
            throw new AssertionError("The test left behind:\n  " + String.join("\n  ", added(allowed.get())));
        }
    }

    private boolean isRestored(Set<ProcessHandle> allowed) {
        List<String> added = added(allowed);
        // A mapping goes when its last view is collected. Collecting any sooner would hide descriptors that a cleaner
        // closes.
        if (!added.isEmpty() && added.stream().allMatch(thing -> thing.startsWith("shared memory"))) {
            System.gc();
        }
        return added.isEmpty();
    }

    private List<String> added(Set<ProcessHandle> allowed) {
        List<String> added = new ArrayList<>(things(allowed));
        things.forEach(added::remove);
        return added;
    }

    private static void waitOnASocket() {
        try (var server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                var _ = SocketChannel.open()) {
            // A timeout would not do: on a busy machine it can pass before the thread has waited.
            Thread waiter = Thread.startVirtualThread(() -> {
                try {
                    server.accept().close();
                } catch (IOException interrupted) {
                    // Nobody connects.
                }
            });
            var _ = Poll.until(PATIENCE, () -> waiter.getState() == Thread.State.WAITING || !waiter.isAlive());
            waiter.interrupt();
            var _ = Poll.until(PATIENCE, () -> !waiter.isAlive());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<String> threads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !thread.getClass().getName().startsWith("jdk.internal."))
                .filter(thread -> !LASTING_THREADS.matcher(thread.getName()).matches())
                .map(thread -> "thread " + thread.threadId() + " " + thread.getName())
                .toList();
    }

    private static List<String> processes(Set<ProcessHandle> allowed) {
        return ProcessHandle.current()
                .descendants()
                .filter(process -> !allowed.contains(process))
                .map(process -> "process " + process.pid() + " "
                        + process.info().command().orElse(""))
                .toList();
    }

    private static List<String> descriptors() {
        List<String> found = new ArrayList<>();
        for (Path descriptor : list(SELF.resolve("fd"), "*")) {
            try {
                String target = Files.readSymbolicLink(descriptor).toString();
                if (!isOpenedOnDemand(target)) {
                    found.add("descriptor of " + target);
                }
            } catch (IOException closedMeanwhile) {
                // Such as the one that listed the folder.
            }
        }
        return found;
    }

    private static boolean isOpenedOnDemand(String target) {
        return target.equals("/dev/random")
                || target.equals("/dev/urandom")
                || target.startsWith(System.getProperty("java.home"))
                || (target.endsWith(".jar")
                        && System.getProperty("java.class.path", "").contains(new File(target).getName()));
    }

    private static List<String> mappings() {
        Path maps = SELF.resolve("maps");
        if (!Files.exists(maps)) {
            return List.of();
        }
        try (Stream<String> lines = Files.lines(maps, StandardCharsets.ISO_8859_1)) {
            return lines.filter(line -> line.contains("/troupe-arena-"))
                    .map(line -> "shared memory " + line.substring(line.indexOf('/')))
                    .distinct()
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Other programs use the same folders, so only names that hold our process id count. */
    private static List<String> files() {
        return Stream.of(TemporaryFolder.path().toString(), "/tmp", "/var/tmp")
                .flatMap(folder -> list(Path.of(folder), "troupe-*-" + PID + "-*").stream())
                .map(file -> "file " + file)
                .distinct()
                .toList();
    }

    private static List<Path> list(Path folder, String glob) {
        List<Path> found = new ArrayList<>();
        if (Files.isDirectory(folder)) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, glob)) {
                files.forEach(found::add);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return found;
    }
}
