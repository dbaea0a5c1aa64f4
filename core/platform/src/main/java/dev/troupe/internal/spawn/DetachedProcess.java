package dev.troupe.internal.spawn;

import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.process.Locales;
import dev.troupe.internal.process.OwnedProcess;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

public final class DetachedProcess {
    /** How long a node has to close by itself before it is killed. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    /** A worker notices at once that its node has gone, and then ends its whole process group, which we cannot see. */
    private static final Duration ORPHANS_GRACE = Duration.ofSeconds(1);

    private static final Duration KILL_TAKES = Duration.ofSeconds(30);
    private static final Duration LOOK_EVERY = Duration.ofMillis(20);

    /** Waits for a line before it becomes the program. If its starter dies first, it reads none and ends. */
    private static final String GATE = "read go && exec \"$@\" </dev/null";

    private DetachedProcess() {}

    /** Starts a node, with its log and record in the folder. It never runs unrecorded, whenever this JVM dies. */
    public static BackgroundNode start(List<String> command, Path folder, int port) throws IOException {
        return start(command, folder, port, Map.of());
    }

    /** Does the same for any JVM of ours, with more variables in its environment. */
    public static BackgroundNode start(List<String> command, Path folder, int port, Map<String, String> env)
            throws IOException {
        Home.create(folder);
        // With no session of its own, as on macOS, it must ignore the signals of its starter's terminal.
        List<String> line = new ArrayList<>(OwnedProcess.SETSID
                .map(setsid -> List.of(setsid, "/bin/sh", "-c", GATE))
                .orElse(List.of("/bin/sh", "-c", "trap '' HUP INT; " + GATE)));
        line.add("troupe");
        line.addAll(command);
        ProcessBuilder builder = new ProcessBuilder(line)
                .redirectErrorStream(true)
                .redirectOutput(BackgroundNode.logIn(folder).toFile());
        builder.environment().remove("TROUPE_JOURNAL_PASSWORD");
        builder.environment().put("TROUPE_HOME", Home.directory().toString());
        builder.environment().putAll(env);
        Process process = Locales.forJvm(builder).start();
        try (OutputStream gate = process.getOutputStream()) {
            ProcessRecord record = ProcessRecord.of(process.toHandle())
                    .orElseThrow(
                            () -> new IOException("the process ended at once; see " + BackgroundNode.logIn(folder)));
            BackgroundNode node = new BackgroundNode(folder, record, port);
            node.write();
            gate.write('\n');
            return node;
        }
    }

    /** Ends a process and its descendants, and returns when they have gone. */
    public static void stop(ProcessRecord process) throws IOException, InterruptedException {
        stop(process, _ -> true);
    }

    /**
     * Ends a process, and returns when it has gone. An interrupt leaves it its grace, and to whoever stops it next.
     *
     * @param alsoChild says which of its children end with it, each with its own descendants
     */
    public static void stop(ProcessRecord process, Predicate<ProcessHandle> alsoChild)
            throws IOException, InterruptedException {
        Set<ProcessRecord> family = new LinkedHashSet<>(List.of(process));
        addDescendants(process, alsoChild, family);
        process.find().ifPresent(ProcessHandle::destroy);
        if (!awaitEnd(List.of(process), GRACE)) {
            addDescendants(process, alsoChild, family);
            kill(process);
        }
        try {
            var _ = awaitEnd(family, ORPHANS_GRACE);
        } finally {
            family.forEach(DetachedProcess::kill);
        }
        if (!awaitEnd(family, KILL_TAKES)) {
            throw new IOException(
                    "process " + process.pid() + ", or one that it started, was killed but has not ended");
        }
    }

    private static void addDescendants(
            ProcessRecord process, Predicate<ProcessHandle> alsoChild, Set<ProcessRecord> family) {
        process.find().stream()
                .flatMap(ProcessHandle::children)
                .filter(alsoChild)
                .flatMap(child -> Stream.concat(Stream.of(child), child.descendants()))
                .forEach(each -> ProcessRecord.of(each).ifPresent(family::add));
    }

    private static void kill(ProcessRecord process) {
        process.find().ifPresent(ProcessHandle::destroyForcibly);
    }

    /** Returns whether the processes have ended in time. It looks again and again, as only a parent is told. */
    public static boolean awaitEnd(Collection<ProcessRecord> processes, Duration patience) throws InterruptedException {
        long began = System.nanoTime();
        while (processes.stream().anyMatch(ProcessRecord::isAlive)) {
            if (System.nanoTime() - began > patience.toNanos()) {
                return false;
            }
            Thread.sleep(LOOK_EVERY);
        }
        return true;
    }
}
