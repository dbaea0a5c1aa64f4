package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.autoscaler.provider.Sweep;
import dev.troupe.internal.home.Background;
import dev.troupe.internal.spawn.Detached;
import dev.troupe.internal.spawn.FolderLock;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.internal.spawn.TroupeCommand;
import dev.troupe.internal.submitted.Submissions;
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
 * record is erased last, so a {@code down} that fails or is killed can be run again. Logs stay until the next start.
 */
final class RecordedCluster implements AutoCloseable {
    private static final Duration LONGEST_START = Duration.ofMinutes(3);
    private static final Duration LOOK_EVERY = Duration.ofMillis(25);
    private static final int LOG_LINES_SHOWN = 40;

    private final Path folder = Background.upFolder();
    private final Path config = folder.resolve("cluster.yaml");
    private final Path state = folder.resolve("state");
    private final FolderLock lock;

    private RecordedCluster(FolderLock lock) {
        this.lock = lock;
    }

    static RecordedCluster lock() throws IOException, InterruptedException {
        return new RecordedCluster(FolderLock.take(Background.upFolder()));
    }

    Optional<Background> head() throws IOException {
        return Background.read(folder);
    }

    /** Starts a fresh cluster and waits until its head is ready. If it never is, nothing of it is left running. */
    Background start(@Nullable Path file, HeadAddress address, int port, List<String> options)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(TroupeCommand.line(List.of()));
        command.addAll(List.of(
                "node",
                "--head",
                "--host=" + address.host(),
                "--advertise-host=" + address.advertised(),
                "--port=" + port,
                "--state-dir=" + state));
        command.addAll(options);
        Folders.delete(state);
        if (file == null) {
            Files.deleteIfExists(config);
        } else {
            // The user's file may have changed or gone by the time that `down` needs the provider.
            Files.write(config, Files.readAllBytes(file));
            command.add("--config=" + config);
            // Wrong settings are found here, or else they would also keep `down` from ever finishing.
            Providers.open(ClusterFile.read(config), Providers.stateIn(state)).close();
        }
        Background head =
                new Background(folder, Detached.start(command, folder, port).process(), address.advertised(), port);
        head.write();
        Optional<String> failure = awaitReady(head);
        if (failure.isPresent()) {
            List<String> log = log().lines().toList();
            log.stream().skip(Math.max(0, log.size() - LOG_LINES_SHOWN)).forEach(System.err::println);
            var _ = stop(head);
            throw new CommandException("the head " + failure.get() + "; its log is " + Background.logIn(folder));
        }
        return head;
    }

    // The head writes to a file and not to a pipe of ours, as it outlives us.
    private Optional<String> awaitReady(Background head) throws IOException, InterruptedException {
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
        return new String(Files.readAllBytes(Background.logIn(folder)), UTF_8);
    }

    /** Stops the head first, so that it launches nothing more, and returns how many instances there were. */
    int stop(Background head) throws IOException, InterruptedException {
        Submissions.stopAll(state);
        // The local provider's nodes are the head's children too, but they are the provider's to stop.
        Detached.stop(head.process(), child -> !isLaunchedNode(child));
        Submissions.stopAll(state);
        int stopped = 0;
        if (Files.exists(config)) {
            try (NodeProvider provider = Providers.open(ClusterFile.read(config), Providers.stateIn(state))) {
                stopped = Sweep.stopAll(provider).size();
            }
        }
        head.erase();
        return stopped;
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
