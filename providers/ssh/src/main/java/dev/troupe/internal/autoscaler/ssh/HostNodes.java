package dev.troupe.internal.autoscaler.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.internal.spawn.FreePorts;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * One cluster's nodes on this host, each with a folder in {@code nodes}. Other clusters have theirs beside them, and so
 * have hosts that share the home directory, whose processes cannot be seen from here. A folder stays when its node has
 * ended, for its log, and so that a start which comes late or twice does nothing.
 */
final class HostNodes {
    static final Duration LONGEST_START = Duration.ofMinutes(3);

    private static final Duration LOOK_EVERY = Duration.ofMillis(100);
    private static final Duration LONGEST_DRAFT = Duration.ofDays(1);
    private static final String STOPPED = "stopped";
    private static final String CODE = "code";
    private static final int STOPPED_KEPT = 100;
    private static final int COPIES_KEPT = 3;
    private static final int LOG_LINES_SHOWN = 3;

    private final Path nodes;
    private final Path copies;
    private final String code;
    private final String prefix;

    /**
     * Opens the folder.
     *
     * @param code the name of the copy of the jars that new nodes run
     */
    HostNodes(Path root, String code, String mark) {
        this.nodes = root.resolve("nodes");
        this.copies = root.resolve(CODE);
        this.code = code;
        this.prefix = mark + ".";
    }

    private Path folder(String id) {
        return nodes.resolve(prefix + id);
    }

    boolean knows(String id) throws IOException {
        return isStopped(folder(id)) || BackgroundNode.read(folder(id)).isPresent();
    }

    /** Starts the command, and adds where to listen. The credentials are the node's alone: the host may have its own. */
    void start(String id, List<String> command, InetAddress host, int wantedPort, Credentials credentials)
            throws IOException, InterruptedException {
        try (var _ = FolderLock.take(nodes)) {
            if (knows(id)) {
                return;
            }
            Set<String> others = settle();
            if (!others.isEmpty()) {
                throw new HostRefusedException("it runs the node of launch " + String.join(", ", others) + " already");
            }
            if (wantedPort != 0 && !FreePorts.areFree(host, wantedPort)) {
                throw new HostRefusedException("one of its four ports from " + wantedPort + " is taken");
            }
            int port = wantedPort == 0 ? FreePorts.findFree(host, Set.of()) : wantedPort;
            List<String> line = new ArrayList<>(command);
            line.addAll(List.of("--host=" + host.getHostAddress(), "--port=" + port));
            Path folder = Files.createDirectories(folder(id));
            Path secret = folder.resolve(CredentialsFile.NAME);
            Files.writeString(folder.resolve(CODE), code);
            forgetOldest();
            CredentialsFile.write(secret, credentials);
            var _ = DetachedProcess.start(line, folder, port, Map.of(CredentialsFile.VARIABLE, secret.toString()));
        }
    }

    void awaitReady(String id) throws IOException, InterruptedException {
        BackgroundNode node = BackgroundNode.read(folder(id))
                .orElseThrow(() -> new HostRefusedException("its node was never started"));
        Path file = BackgroundNode.logIn(node.folder());
        long began = System.nanoTime();
        while (true) {
            boolean alive = node.process().isAlive();
            List<String> log =
                    new String(Files.readAllBytes(file), UTF_8).lines().toList();
            if (alive && log.stream().anyMatch(line -> line.startsWith("ready "))) {
                return;
            }
            if (!alive || System.nanoTime() - began > LONGEST_START.toNanos()) {
                String what = alive
                        ? "has not joined in " + LONGEST_START.toMinutes()
                                + " minutes; the head must reach its four ports from " + node.port()
                        : "has ended";
                throw new HostRefusedException("its node " + what + ". The log there, " + file + ", ends: "
                        + String.join(" ", log.subList(Math.max(0, log.size() - LOG_LINES_SHOWN), log.size())));
            }
            Thread.sleep(LOOK_EVERY);
        }
    }

    void stop(String id) throws IOException, InterruptedException {
        Optional<BackgroundNode> node;
        try (var _ = FolderLock.take(nodes)) {
            node = BackgroundNode.read(folder(id));
            if (node.isEmpty()) {
                markStopped(Files.createDirectories(folder(id)));
                return;
            }
        }
        // It is marked only once it has gone, so it is still listed if we die first.
        DetachedProcess.stop(node.get().process());
        try (var _ = FolderLock.take(nodes)) {
            markStopped(Files.createDirectories(folder(id)));
        }
    }

    Set<String> running() throws IOException, InterruptedException {
        try (var _ = FolderLock.take(nodes)) {
            return settle();
        }
    }

    /** Marks the nodes that have ended by themselves, and returns the ids of the others. */
    private Set<String> settle() throws IOException {
        Set<String> alive = new TreeSet<>();
        for (Path folder : Folders.newestFirst(nodes)) {
            String name = folder.getFileName().toString();
            if (name.startsWith(prefix) && !isStopped(folder)) {
                if (BackgroundNode.read(folder)
                        .filter(node -> node.process().isAlive())
                        .isPresent()) {
                    alive.add(name.substring(prefix.length()));
                } else {
                    markStopped(folder);
                }
            }
        }
        return alive;
    }

    private static boolean isStopped(Path folder) {
        return Files.exists(folder.resolve(STOPPED));
    }

    private static void markStopped(Path folder) throws IOException {
        Files.deleteIfExists(folder.resolve(CredentialsFile.NAME));
        Files.writeString(folder.resolve(STOPPED), "");
    }

    private void forgetOldest() throws IOException {
        Set<String> inUse = new HashSet<>();
        int stopped = 0;
        for (Path folder : Folders.newestFirst(nodes)) {
            if (!isStopped(folder) && Files.exists(folder.resolve(CODE))) {
                inUse.add(Files.readString(folder.resolve(CODE)));
            } else if (isStopped(folder) && ++stopped > STOPPED_KEPT) {
                Folders.delete(folder);
            }
        }
        int whole = 0;
        for (Path copy : Folders.newestFirst(Files.createDirectories(copies))) {
            String name = copy.getFileName().toString();
            if (name.startsWith(".")) {
                long changedMs = copy.toFile().lastModified();
                if (changedMs > 0
                        && changedMs < Instant.now().minus(LONGEST_DRAFT).toEpochMilli()) {
                    Folders.delete(copy);
                }
            } else if (++whole > COPIES_KEPT && !inUse.contains(name)) {
                // Under its own name, what is left of it would pass for the whole.
                Path doomed = copies.resolve(".old-" + name);
                Folders.delete(doomed);
                Folders.delete(Files.move(copy, doomed));
            }
        }
    }
}
