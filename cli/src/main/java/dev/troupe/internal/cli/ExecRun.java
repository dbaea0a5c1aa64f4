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
import dev.troupe.internal.wire.ProcessReply;
import dev.troupe.internal.wire.RankPlacement;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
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
    record Wishes(
            RankMapping mapping,
            Amounts gpus,
            List<String> argv,
            Map<String, String> env,
            @Nullable Path directory,
            String stdin,
            Terminal.Marks marks,
            @Nullable Duration timeout) {}

    private final Cluster cluster;
    private final Wishes wishes;
    private final Function<Predicate<String>, List<Host>> hosts;
    private final @Nullable String localHost;
    private final long startMs = Clock.nowMs();

    ExecRun(Cluster cluster, Wishes wishes, Function<Predicate<String>, List<Host>> hosts, @Nullable String localHost) {
        this.cluster = cluster;
        this.wishes = wishes;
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

    private RankPlacements look() {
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
        return new RankPlacements(wishes.mapping, wishes.gpus, nodes, localHost == null ? local : localHost);
    }

    /** Returns the node of each rank, if the cluster were idle. */
    List<String> map() {
        RankPlacements seatings = look();
        List<Host> named = hosts.apply(seatings::isNode);
        return named.isEmpty() ? seatings.mapOnAll() : seatings.mapOn(named);
    }

    int run() throws InterruptedException {
        Gang.Result result;
        RankPlacements seatings = look();
        List<Host> named = hosts.apply(seatings::isNode);
        try (RankLauncher crew =
                named.isEmpty() ? seat(seatings) : gather(seatings.pinned(seatings.mapOn(named)), true)) {
            result = crew == null ? timedOut() : start(crew, !named.isEmpty());
        } catch (UnschedulableException e) {
            throw new CommandException(
                    "not enough slots: the ranks could never fit on this cluster, as a group ("
                            + String.valueOf(e.getMessage()).replaceFirst("^.*? reserved: ", "") + ")"
                            + (wishes.mapping.oversubscribe() ? "" : "; ask for fewer ranks, or give --oversubscribe"),
                    e);
        } catch (ActorDiedException e) {
            throw new CommandException("a node was lost before the ranks had started: " + e.getMessage(), e);
        }
        if (result.why() != null && !result.why().isEmpty()) {
            System.err.println("troupe: " + result.why());
        }
        return result.code();
    }

    /** Seats a launch that names no hosts. Returns null if the time runs out. */
    private @Nullable RankLauncher seat(RankPlacements atFirst) throws InterruptedException {
        RankPlacements seatings = atFirst;
        Optional<RankPlacement> free = seatings.onFreeSlots();
        RankLauncher crew = null;
        try {
            crew = free.isPresent() ? gather(free.get(), false) : null;
        } catch (UnschedulableException | ActorDiedException e) {
            seatings = look(); // One of the nodes has just gone.
        }
        if (crew == null && seatings.needsANode()) {
            try (var _ = gather(seatings.oneSlot(), true)) {
                seatings = look();
            }
        }
        return crew != null || left().isZero() ? crew : gather(seatings.anywhere(), true);
    }

    private @Nullable RankLauncher gather(RankPlacement seating, boolean queues) throws InterruptedException {
        int ranks = Objects.requireNonNullElse(
                wishes.mapping.ranks(), seating.seats().size());
        if (wishes.stdin.matches("\\d+") && Integer.parseInt(wishes.stdin) >= ranks) {
            throw new CommandException("--stdin names rank " + wishes.stdin + ", but the last is " + (ranks - 1));
        }
        RankLauncher crew = RankLauncher.gather(cluster, seating, 0, false, "rank of " + wishes.argv.getFirst());
        boolean seated = false;
        try {
            seated = crew.awaitSeats(Collections.min(List.of(PROMPTLY, left())));
            if (!seated && queues && !left().isZero()) {
                System.err.println("troupe: waiting for " + crew.explain());
                seated = crew.awaitSeats(left());
            }
            return seated ? crew : null;
        } finally {
            if (!seated) {
                crew.close();
            }
        }
    }

    private Duration left() {
        return wishes.timeout == null
                ? Duration.ofDays(36_500)
                : Duration.ofMillis(Math.max(0, wishes.timeout.toMillis() - (Clock.nowMs() - startMs)));
    }

    private Gang.Result timedOut() {
        return new Gang.Result(
                TIMED_OUT,
                "the launch ran past its timeout of "
                        + requireNonNull(wishes.timeout).toMillis() / 1000.0 + " s",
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

    private Gang.Result start(RankLauncher crew, boolean seatedByRank) throws InterruptedException {
        List<String> nodes =
                crew.places().stream().map(ProcessReply.Located::node).toList();
        Set<Integer> readers = switch (wishes.stdin) {
            case "none" -> Set.of();
            case "all" -> IntStream.range(0, nodes.size()).boxed().collect(Collectors.toSet());
            default -> Set.of(Integer.parseInt(wishes.stdin));
        };
        String directory = Objects.requireNonNullElse(wishes.directory, Path.of(""))
                .toAbsolutePath()
                .normalize()
                .toString();
        Gang.Program program = new Gang.Program(
                wishes.argv,
                wishes.env,
                wishes.directory != null || namesAFileIn(directory, wishes.argv),
                readers,
                new SecureRandom().nextInt(1, Integer.MAX_VALUE));
        if (wishes.timeout != null) {
            crew.failAfter(left(), timedOut());
        }
        try (Terminal terminal = new Terminal(wishes.marks, nodes.size(), crew);
                var _ = new Signals(crew)) {
            List<Integer> seatOfRank =
                    seatedByRank ? IntStream.range(0, nodes.size()).boxed().toList() : wishes.mapping.number(nodes);
            return terminal.finish(crew.run(seatOfRank, _ -> directory, program, terminal));
        }
    }
}
