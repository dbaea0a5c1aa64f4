package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TroupeException;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.CloudProvider;
import dev.troupe.internal.autoscaler.provider.InstanceCleanup;
import dev.troupe.internal.autoscaler.provider.OwnLaunches;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.cluster.StoppedCluster;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.journal.StateDirectory;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.internal.submitted.HeadJobs;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The folder of the cluster that {@code troupe up} starts, locked against another {@code up} or {@code down}. The head's
 * record is erased last, so a {@code down} that fails or is killed can be run again. The head's state stays until
 * {@link #discard}.
 */
final class RecordedCluster implements AutoCloseable {
    private static final Duration LONGEST_START = Duration.ofMinutes(3);
    private static final Duration LOOK_EVERY = Duration.ofMillis(25);
    private static final int LOG_LINES_SHOWN = 40;

    private final Path folder = BackgroundNode.upFolder();
    private final Path config = folder.resolve("cluster.yaml");
    private final Path state = folder.resolve("state");
    private final Path headOptions = folder.resolve("head-options");
    private final FolderLock lock;

    private RecordedCluster(FolderLock lock) {
        this.lock = lock;
    }

    static RecordedCluster lock() throws IOException, InterruptedException {
        return new RecordedCluster(FolderLock.take(BackgroundNode.upFolder()));
    }

    /** Refuses a head on another machine that shares the folder, as login nodes do. From here it would look dead. */
    Optional<BackgroundNode> head() throws IOException {
        Optional<BackgroundNode> head = BackgroundNode.read(folder);
        if (head.isPresent() && !head.get().process().isAlive() && StateDirectory.isInUse(state)) {
            throw new CommandException("a cluster is up at " + head.get().address()
                    + ", with a head that was not started on this machine by 'troupe up'; stop it where it runs,"
                    + " or give another cluster a TROUPE_HOME of its own");
        }
        return head;
    }

    Optional<HeadOptions> lastOptions() throws IOException {
        return HeadOptions.read(headOptions);
    }

    boolean hasClusterFile(Path file) throws IOException {
        return Files.exists(config) && Files.mismatch(config, file) < 0;
    }

    /** Has the running head go by another {@code cluster.yaml}, and returns the difference. */
    List<String> change(BackgroundNode head, Path file) throws IOException, InterruptedException {
        return new LiveChange(config, state, head).apply(file);
    }

    /** Deletes all that the last cluster, which must have been stopped, has stored. */
    void discard() throws IOException {
        if (StateDirectory.isInUse(state)) {
            throw new CommandException("a node is running on " + state + "; stop it first");
        }
        // The first opens what jobs have made read-only, and the second says what is left.
        ScratchFolders.delete(state);
        Folders.delete(state);
    }

    /**
     * Forgets the nodes of the last cluster, which must have been stopped, and keeps the next one's {@code cluster.yaml}. The user's
     * file may have changed or gone by the time that {@code down} needs the provider.
     */
    void reset(byte @Nullable [] clusterFile) throws IOException {
        if (Files.exists(state)) {
            try {
                StoppedCluster.forgetNodes(state, Files.exists(config));
            } catch (TroupeException e) {
                throw new CommandException(String.valueOf(e.getMessage()), e);
            }
            Folders.delete(Providers.stateIn(state));
            new OwnLaunches(state).forget();
        }
        if (clusterFile == null) {
            Files.deleteIfExists(config);
        } else {
            Files.write(config, clusterFile);
            // Wrong settings are found here, or else they would also keep `down` from ever finishing.
            try (NodeProvider provider = openProvider()) {
                if (provider instanceof CloudProvider cloud) {
                    cloud.claim();
                }
            }
        }
    }

    NodeProvider openProvider() throws IOException {
        return Providers.open(ClusterFile.read(config), Providers.stateIn(state));
    }

    /** Starts the head and waits until it is ready. If it never is, nothing of the cluster is left running. */
    BackgroundNode start(HeadOptions options) throws IOException, InterruptedException {
        // The provider local knows its nodes by a folder that no other cluster has.
        if (options.scales() && !ClusterFile.read(config).providerType().equals("local")) {
            new OwnLaunches(state).begin();
        }
        BackgroundNode head = launch(options);
        Optional<String> failure = failureOf(head);
        if (failure.isPresent()) {
            var _ = stop(head);
            throw new CommandException(failure.get());
        }
        return head;
    }

    /** Starts a head in place of one that has died. That one's nodes and jobs go on, even if this one fails too. */
    BackgroundNode restart(HeadOptions options) throws IOException, InterruptedException {
        BackgroundNode head = launch(options);
        Optional<String> failure = failureOf(head);
        if (failure.isPresent()) {
            head.process().find().ifPresent(ProcessHandle::destroyForcibly);
            throw new CommandException(
                    failure.get() + "; run 'troupe up' to try again, or 'troupe down' to stop its nodes and jobs");
        }
        return head;
    }

    private BackgroundNode launch(HeadOptions options) throws IOException {
        HeadAddress address = options.address();
        int port = options.port();
        List<String> command = new ArrayList<>(TroupeCommand.line(List.of()));
        command.addAll(List.of(
                "node",
                "--head",
                "--detached",
                "--host=" + address.host(),
                "--advertise-host=" + address.advertised(),
                "--port=" + port,
                "--state-dir=" + state));
        command.addAll(options.arguments());
        if (options.scales()) {
            command.add("--config=" + config);
        }
        options.write(headOptions);
        if (Files.exists(BackgroundNode.logIn(folder))) {
            AtomicFile.rename(BackgroundNode.logIn(folder), folder.resolve("previous.log"));
        }
        BackgroundNode head = new BackgroundNode(
                folder, DetachedProcess.start(command, folder, port).process(), address.advertised(), port);
        head.write();
        return head;
    }

    /** Waits until the head is ready. If it never is, this shows the end of its log, and says what became of it. */
    private Optional<String> failureOf(BackgroundNode head) throws IOException, InterruptedException {
        Optional<String> failure = awaitReady(head);
        if (failure.isEmpty()) {
            return failure;
        }
        List<String> log = log().lines().toList();
        log.stream().skip(Math.max(0, log.size() - LOG_LINES_SHOWN)).forEach(System.err::println);
        return Optional.of("the head " + failure.get() + "; its log is " + BackgroundNode.logIn(folder));
    }

    // The head writes to a file and not to a pipe of ours, as it outlives us.
    private Optional<String> awaitReady(BackgroundNode head) throws IOException, InterruptedException {
        long began = System.nanoTime();
        while (!log().contains("ready " + head.address())) {
            if (!head.process().isAlive()) {
                return Optional.of("ended before it was ready");
            }
            if (System.nanoTime() - began > LONGEST_START.toNanos()) {
                return Optional.of("was not ready in " + LONGEST_START.toMinutes() + " minutes");
            }
            Thread.sleep(LOOK_EVERY);
        }
        return Optional.empty();
    }

    private String log() throws IOException {
        return new String(Files.readAllBytes(BackgroundNode.logIn(folder)), UTF_8);
    }

    /** Starts a dead head again if nodes of its cluster still run, as their detached actors can be saved only through it. */
    BackgroundNode reviveToStop(BackgroundNode head) throws InterruptedException {
        try {
            Optional<HeadOptions> last = lastOptions();
            if (head.process().isAlive() || last.isEmpty() || !hasNodes()) {
                return head;
            }
            System.err.println("troupe: the head is gone; starting it again to save the detached actors");
            return restart(last.get());
        } catch (IOException | IllegalArgumentException | CommandException e) {
            throw DownCommand.stateAtRisk(String.valueOf(e.getMessage()));
        }
    }

    private boolean hasNodes() throws IOException, InterruptedException {
        if (!Files.exists(config)) {
            // Nodes that were joined by hand have detached actors too.
            return StoppedCluster.hasRunningMember(state);
        }
        try (NodeProvider provider = openProvider()) {
            return provider.running().stream().anyMatch(new OwnLaunches(state)::includes)
                    || StoppedCluster.hasRunningMember(state);
        }
    }

    /** Stops the head first, so that it launches nothing more, and returns how many instances there were. */
    int stop(BackgroundNode head) throws IOException, InterruptedException {
        stopHead(head);
        int stopped = 0;
        if (Files.exists(config)) {
            try (NodeProvider provider = openProvider()) {
                stopped = InstanceCleanup.stopAll(provider, new OwnLaunches(state)::includes)
                        .size();
                if (provider instanceof CloudProvider cloud) {
                    RentedCluster.removeAll(cloud);
                }
            }
        }
        head.erase();
        return stopped;
    }

    /** Stops the head, and gives up on the nodes that are left. */
    void forget(BackgroundNode head) throws IOException, InterruptedException {
        stopHead(head);
        head.erase();
    }

    private void stopHead(BackgroundNode head) throws IOException, InterruptedException {
        HeadJobs.stopOwn(state);
        // The local provider's nodes are the head's children too, but they are the provider's to stop.
        DetachedProcess.stop(head.process(), child -> !isLaunchedNode(child));
        HeadJobs.stopAll(state);
    }

    private static boolean isLaunchedNode(ProcessHandle process) {
        return process.info().arguments().stream()
                .flatMap(Stream::of)
                .anyMatch(argument -> argument.startsWith("--launch-id="));
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
