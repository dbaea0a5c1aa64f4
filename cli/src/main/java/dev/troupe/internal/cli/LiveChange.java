package dev.troupe.internal.cli;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.config.ConfigChange;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.link.Clock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Hands a changed {@code cluster.yaml} to the running head of {@code troupe up}, by replacing the copy that it watches. */
record LiveChange(Path kept, Path state, BackgroundNode head) {
    private static final Duration LOOK_EVERY = Duration.ofMillis(50);

    /** Returns the difference. If the head refuses the file, or dies, the old copy is put back. */
    List<String> apply(Path file) throws IOException, InterruptedException {
        byte[] old = Files.readAllBytes(kept);
        byte[] next = Files.readAllBytes(file);
        if (Arrays.equals(old, next)) {
            return List.of();
        }
        refuseEarly(kept, file, next);
        // `down` goes by the copy, so an interrupted command must not leave one that the head has not taken.
        Thread undo = new Thread(() -> putBack(old));
        Runtime.getRuntime().addShutdownHook(undo);
        try {
            ConfigWatcher.Verdict verdict = offer(next);
            if (!verdict.applied()) {
                var _ = offer(old);
                throw new CommandException(file + " is not applied: " + String.join("\n", verdict.text()));
            }
            return verdict.text();
        } catch (IOException | InterruptedException e) {
            putBack(old);
            throw e;
        } finally {
            Runtime.getRuntime().removeShutdownHook(undo);
        }
    }

    /** Both are read in one folder, as paths start from there. */
    static void refuseEarly(Path kept, Path file, byte[] next) throws IOException {
        Path draft = Files.write(kept.resolveSibling("cluster.next.yaml"), next);
        try {
            ClusterConfig after = ClusterFile.read(draft);
            ClusterConfig before = ClusterFile.read(kept);
            new ConfigChange(before, after).checkLive();
            Providers.check(after);
        } catch (IllegalArgumentException e) {
            throw new CommandException(file + " is not applied: " + e.getMessage(), e);
        } finally {
            Files.delete(draft);
        }
    }

    private ConfigWatcher.Verdict offer(byte[] content) throws IOException, InterruptedException {
        Files.deleteIfExists(ConfigWatcher.Verdict.in(state));
        AtomicFile.replace(kept, content);
        String digest = ConfigWatcher.digestOf(kept);
        long endMs = Clock.nowMs()
                + ClusterFile.read(kept).launchTimeout().plusMinutes(1).toMillis();
        while (head.process().isAlive() && Clock.nowMs() < endMs) {
            Optional<ConfigWatcher.Verdict> verdict = ConfigWatcher.Verdict.read(state)
                    .filter(each -> each.digest().equals(digest));
            if (verdict.isPresent()) {
                return verdict.get();
            }
            Thread.sleep(LOOK_EVERY);
        }
        throw new IOException("the head has not taken the file; its log is " + BackgroundNode.logIn(head.folder()));
    }

    private void putBack(byte[] old) {
        try {
            AtomicFile.replace(kept, old);
        } catch (IOException e) {
            System.err.println("troupe: warning: " + kept + " cannot be put back: " + e.getMessage());
        }
    }
}
