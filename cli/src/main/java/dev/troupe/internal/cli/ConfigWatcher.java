package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.node.RunningNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies a head's {@code --config} again whenever it has changed. It polls, as Kubernetes replaces a link and not the file. */
final class ConfigWatcher {
    private static final Logger LOG = LoggerFactory.getLogger(ConfigWatcher.class);
    private static final Duration POLL = Duration.ofMillis(400);
    private static final long AGAIN_AFTER_MS = 30_000;

    /** What came of a change, for {@code troupe up} to show. The text is the difference, or why it was refused. */
    record Verdict(String digest, boolean applied, List<String> text) {
        static Path in(Path state) {
            return state.resolve("config-verdict");
        }

        static Optional<Verdict> read(Path state) throws IOException {
            return parse(Files.exists(in(state)) ? Files.readAllLines(in(state)) : List.of());
        }

        static Optional<Verdict> parse(List<String> lines) {
            return lines.size() < 2
                    ? Optional.empty()
                    : Optional.of(new Verdict(
                            lines.getFirst(), Boolean.parseBoolean(lines.get(1)), lines.subList(2, lines.size())));
        }

        void write(Path state) throws IOException {
            AtomicFile.replace(in(state), (digest + "\n" + applied + "\n" + String.join("\n", text)).getBytes(UTF_8));
        }
    }

    private final Path file;
    private String judged;

    /** When a file is tried again that was refused only as the provider failed. */
    private long againAtMs = Long.MAX_VALUE;

    /** The file that the head last went by, in its state directory. */
    private static Path lastGoodIn(Path state) {
        return state.resolve("config-applied.yaml");
    }

    /** Reads a head's file as it starts. A mistaken one that it has refused while it ran still changes nothing. */
    static ClusterConfig readAtStart(Path file, Path state) {
        try {
            ClusterConfig config = NodeCommand.readConfig(file);
            if (wasRefused(file, state)) {
                Providers.check(config);
            }
            return config;
        } catch (IOException | RuntimeException e) {
            if (!wasRefused(file, state) || !Files.exists(lastGoodIn(state))) {
                throw e instanceof RuntimeException same ? same : new CommandException(file + ": " + e.getMessage(), e);
            }
            System.err.println("troupe: warning: the head goes by its last good cluster.yaml: " + e.getMessage());
            return NodeCommand.completed(file, ClusterFile.readCopyToRun(lastGoodIn(state), file, Providers.types()));
        }
    }

    private static boolean wasRefused(Path file, Path state) {
        try {
            return Verdict.read(state)
                    .filter(verdict -> !verdict.applied && verdict.digest.equals(digestOf(file)))
                    .isPresent();
        } catch (IOException unreadable) {
            return false;
        }
    }

    private void keepAsGood(Path state) {
        try {
            byte[] content = Files.readAllBytes(file);
            if (!wasRefused(file, state)
                    && HexFormat.of().formatHex(Sha256.start().digest(content)).equals(judged)) {
                AtomicFile.replace(lastGoodIn(state), content);
            }
        } catch (IOException e) {
            LOG.warn("No copy of {} can be kept: {}", file, e.toString());
        }
    }

    /** Comes before the file is first read, so that no change is missed. */
    ConfigWatcher(Path file) {
        this.file = file;
        judged = digestOf(file);
    }

    /** Returns an empty text for a file that cannot be read, as for a moment while it is saved. */
    static String digestOf(Path file) {
        try {
            return HexFormat.of().formatHex(Sha256.of(file));
        } catch (IOException unreadable) {
            return "";
        }
    }

    void start(RunningNode node, Path state) {
        keepAsGood(state);
        Thread.ofPlatform().name("troupe-config").daemon().start(() -> {
            try {
                watch(node, state);
            } catch (InterruptedException _) {
                // The JVM is ending.
            }
        });
    }

    /** A file is taken only once two looks agree, as half of one may be valid, and lack node types. */
    private void watch(RunningNode node, Path state) throws InterruptedException {
        for (String last = judged; !node.whenStopped().toCompletableFuture().isDone(); ) {
            Thread.sleep(POLL);
            String now = digestOf(file);
            if (!now.isEmpty() && now.equals(last) && (!now.equals(judged) || Clock.nowMs() >= againAtMs)) {
                againAtMs = Long.MAX_VALUE;
                try {
                    Optional<Verdict> verdict = judge(node, now);
                    if (verdict.isPresent()) {
                        judged = now;
                        verdict.get().write(state);
                        keepAsGood(state);
                    }
                } catch (IOException e) {
                    LOG.warn("What came of the change of {} cannot be noted: {}", file, e.toString());
                }
            }
            last = now;
        }
    }

    private Optional<Verdict> judge(RunningNode node, String digest) throws InterruptedException {
        try {
            ClusterConfig next = NodeCommand.readConfig(file);
            if (!digestOf(file).equals(digest)) {
                return Optional.empty();
            }
            Providers.check(next);
            List<String> difference = node.reconfigure(next);
            LOG.info("{} is applied: {}", file, difference);
            return Optional.of(new Verdict(digest, true, difference));
        } catch (IOException | RuntimeException e) {
            String why = Objects.toString(e.getMessage(), e.toString());
            LOG.warn("{} is not applied: {}", file, why);
            node.noteRefusedConfig(why);
            if (e instanceof IOException || (e instanceof CommandException && e.getCause() instanceof IOException)) {
                againAtMs = Clock.nowMs() + AGAIN_AFTER_MS;
            }
            return Optional.of(new Verdict(digest, false, List.of(why)));
        }
    }
}
