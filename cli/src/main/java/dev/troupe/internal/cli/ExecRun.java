package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorDiedException;
import dev.troupe.Cluster;
import dev.troupe.UnschedulableException;
import dev.troupe.internal.driver.Driver;
import dev.troupe.internal.gang.Gang;
import dev.troupe.internal.launch.RankLauncher;
import dev.troupe.internal.link.Clock;
import dev.troupe.internal.ranks.Host;
import dev.troupe.internal.ranks.RankMapping;
import dev.troupe.internal.ranks.RankPlacements;
import dev.troupe.internal.session.ProcessClient;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.ProcessCall;
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.RankPlacement;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of {@code troupe exec} on a cluster: it finds slots for the ranks, and ties them to the terminal. */
final class ExecRun {
    private static final int TIMED_OUT = 124;

    /** How long slots that looked free may take, before any others will do. A longer wait is also explained. */
    private static final Duration PROMPTLY = Duration.ofSeconds(2);

    /**
     * What the user has asked for, but for the hosts.
     *
     * @param stdin a rank, "all" or "none"
     */
    record Options(
            RankMapping mapping,
            int cpus,
            Amounts gpus,
            List<Part> parts,
            IntFunction<ProcessCall.@Nullable Binding> bindings,
            String stdin,
            Terminal.Marks marks,
            @Nullable Duration timeout) {}

    /** One program. Its ranks are null if it is the only one. */
    record Part(
            @Nullable Integer ranks,
            List<String> argv,
            Map<String, String> env,
            String directory,
            boolean directoryGiven) {}

    private final Cluster cluster;
    private final Options options;
    private final Function<Predicate<String>, List<Host>> hosts;
    private final @Nullable String localHost;
    private final long startMs = Clock.nowMs();

    ExecRun(
            Cluster cluster,
            Options options,
            Function<Predicate<String>, List<Host>> hosts,
            @Nullable String localHost) {
        this.cluster = cluster;
        this.options = options;
        this.hosts = hosts;
        this.localHost = localHost;
    }

    static Set<String> namesOfThisMachine() {
        Set<String> names = new HashSet<>(Set.of("localhost", "127.0.0.1"));
        try {
            Path linux = Path.of("/proc/sys/kernel/hostname");
            names.add(
                    Files.exists(linux)
                            ? Files.readString(linux).strip()
                            : InetAddress.getLocalHost().getHostName());
        } catch (IOException e) {
            // It has no name of its own.
        }
        return names;
    }

    private RankPlacements placementsNow() {
        List<NodeStatus> nodes = new ProcessClient(cluster).nodes();
        Optional<NodeId> attached = Driver.localNode(cluster);
        Set<String> own = attached.isPresent() ? Set.of() : namesOfThisMachine();
        String local = nodes.stream()
                .map(NodeStatus::spec)
                .filter(node -> attached.map(node.id()::equals)
                        .orElseGet(() -> own.contains(node.name())
                                || own.contains(node.address().replaceFirst(":\\d+$", ""))))
                .map(NodeSpec::name)
                .findFirst()
                .orElse(null);
        return new RankPlacements(
                options.mapping, options.cpus, options.gpus, nodes, localHost == null ? local : localHost);
    }

    /** Returns the node of each rank, if the cluster were idle. */
    List<String> map() {
        RankPlacements placements = placementsNow();
        List<Host> named = hosts.apply(placements::isNode);
        return named.isEmpty() ? placements.mapOnAll() : placements.mapOn(named);
    }

    int run() throws InterruptedException {
        Gang.Result result;
        RankPlacements placements = placementsNow();
        List<Host> named = hosts.apply(placements::isNode);
        try (RankLauncher launcher =
                named.isEmpty() ? reserveSlots(placements) : gather(placements.pinned(placements.mapOn(named)), true)) {
            result = launcher == null ? timedOut() : start(launcher, !named.isEmpty());
        } catch (UnschedulableException e) {
            throw new CommandException(
                    "not enough slots: the ranks could never fit on this cluster, as a group ("
                            + String.valueOf(e.getMessage()).replaceFirst("^.*? reserved: ", "") + ")"
                            + (options.mapping.oversubscribe() ? "" : "; ask for fewer ranks, or give --oversubscribe"),
                    e);
        } catch (ActorDiedException e) {
            throw new CommandException("a node was lost before the ranks had started: " + e.getMessage(), e);
        }
        if (result.why() != null && !result.why().isEmpty()) {
            System.err.println("troupe: " + result.why());
        }
        return result.code();
    }

    /** Reserves slots for a launch that names no hosts. Returns null if the time runs out. */
    private @Nullable RankLauncher reserveSlots(RankPlacements atFirst) throws InterruptedException {
        RankPlacements placements = atFirst;
        Optional<RankPlacement> free = placements.onFreeSlots();
        RankLauncher launcher = null;
        try {
            launcher = free.isPresent() ? gather(free.get(), false) : null;
        } catch (UnschedulableException | ActorDiedException e) {
            placements = placementsNow(); // One of the nodes has just gone.
        }
        if (launcher == null && placements.needsANode()) {
            try (var _ = gather(placements.oneSlot(), true)) {
                placements = placementsNow();
            }
        }
        return launcher != null || left().isZero() ? launcher : gather(placements.anywhere(), true);
    }

    private @Nullable RankLauncher gather(RankPlacement placement, boolean queues) throws InterruptedException {
        int ranks = Objects.requireNonNullElse(
                options.mapping.ranks(), placement.slots().size());
        if (options.stdin.matches("\\d+") && Integer.parseInt(options.stdin) >= ranks) {
            throw new CommandException("--stdin names rank " + options.stdin + ", but the last is " + (ranks - 1));
        }
        RankLauncher launcher = RankLauncher.gather(
                cluster,
                placement,
                0,
                false,
                "rank of " + options.parts.getFirst().argv.getFirst());
        boolean reserved = false;
        try {
            reserved = launcher.awaitSlots(Collections.min(List.of(PROMPTLY, left())));
            if (!reserved && queues && !left().isZero()) {
                System.err.println("troupe: waiting for " + launcher.explain());
                reserved = launcher.awaitSlots(left());
            }
            return reserved ? launcher : null;
        } finally {
            if (!reserved) {
                launcher.close();
            }
        }
    }

    private Duration left() {
        return options.timeout == null
                ? Duration.ofDays(36_500)
                : Duration.ofMillis(Math.max(0, options.timeout.toMillis() - (Clock.nowMs() - startMs)));
    }

    private Gang.Result timedOut() {
        return new Gang.Result(
                TIMED_OUT,
                "the launch ran past its timeout of "
                        + requireNonNull(options.timeout).toMillis() / 1000.0 + " s",
                false);
    }

    /** Returns whether a command line names a file by way of a folder, so that no other folder will do. */
    static boolean namesAFileIn(String folder, List<String> argv) {
        return Stream.concat(
                        argv.stream().limit(1).filter(program -> program.contains("/")),
                        argv.stream()
                                .skip(1)
                                .flatMap(argument -> Stream.concat(
                                        Stream.of(argument), Stream.of(argument.split("[\\s=<>;|&'\"]+", -1)))))
                .anyMatch(name -> !name.isEmpty() && !name.startsWith("/") && new File(folder, name).exists());
    }

    private Gang.Result start(RankLauncher launcher, boolean placedByRank) throws InterruptedException {
        List<String> nodes =
                launcher.places().stream().map(ProcessReply.Located::node).toList();
        Set<Integer> readers = switch (options.stdin) {
            case "none" -> Set.of();
            case "all" -> IntStream.range(0, nodes.size()).boxed().collect(Collectors.toSet());
            default -> Set.of(Integer.parseInt(options.stdin));
        };
        List<Gang.Part> parts = new ArrayList<>();
        List<String> directories = new ArrayList<>();
        for (Part part : options.parts) {
            int ranks = Objects.requireNonNullElse(part.ranks, nodes.size());
            parts.add(new Gang.Part(
                    ranks, part.argv, part.env, part.directoryGiven || namesAFileIn(part.directory, part.argv)));
            directories.addAll(Collections.nCopies(ranks, part.directory));
        }
        Gang.Program program = new Gang.Program(parts, readers, new SecureRandom().nextInt(1, Integer.MAX_VALUE));
        if (options.timeout != null) {
            launcher.failAfter(left(), timedOut());
        }
        try (Terminal terminal = new Terminal(options.marks, nodes.size(), launcher);
                var _ = new Signals(launcher)) {
            List<Integer> slotOfRank =
                    placedByRank ? IntStream.range(0, nodes.size()).boxed().toList() : options.mapping.number(nodes);
            return terminal.finish(launcher.run(
                    slotOfRank,
                    (rank, slot) -> new Gang.Place(slot.node(), directories.get(rank), options.bindings.apply(rank)),
                    program,
                    terminal));
        }
    }
}
