package dev.troupe.testkit;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.internal.driver.ClientImplementation;
import dev.troupe.internal.driver.Driver;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A JUnit 5 extension that gives a test a cluster of real node processes, on free loopback ports and with a private {@code
 * TROUPE_HOME}.
 *
 * {@snippet :
 * @RegisterExtension
 * final TestCluster nodes = TestCluster.of(NodeConfig.head("head").cpus(0), NodeConfig.node("a"), NodeConfig.node("b"));
 *
 * @Test
 * void theJobSurvivesANode() {
 *     Ref<Integer> answer = nodes.connect().submit(() -> 6 * 7);
 *     nodes.node("a").kill();
 *     assertEquals(42, answer.get());
 * }
 * }
 *
 * <p>In an instance field it gives each test a new cluster. In a static field the class's tests share one, which is put back
 * in order between them: nodes that a test added are killed, and those that it killed, or left paused or cut off, start again.
 *
 * <p>After each test it closes the drivers that it connected. It then fails the test if the cluster still holds work, an
 * actor, an object or a spill file, or if {@link LeakCheck} would. For a test that fails, it prints the stories of the troubled
 * tasks and the end of each node's log. No process outlives the test's JVM, even if that is killed.
 */
public final class TestCluster implements BeforeAllCallback, BeforeEachCallback, AfterEachCallback, AfterAllCallback {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final int LOG_LINES_SHOWN = 40;

    private final List<NodeConfig> first;
    private final List<Cluster> drivers = new CopyOnWriteArrayList<>();
    private volatile @Nullable Site site;
    private @Nullable Footprint beforeSite;
    private @Nullable Footprint beforeTest;
    private int openClasses;

    private TestCluster(List<NodeConfig> first) {
        this.first = first;
    }

    /** Describes a cluster whose nodes run when a test begins. With none, the test {@linkplain #add adds} its own, heads first. */
    public static TestCluster of(NodeConfig... nodes) {
        return new TestCluster(List.of(nodes));
    }

    /**
     * Waits for up to a minute until a condition holds.
     *
     * @param claim what should come true, for the error
     * @throws AssertionError if it does not
     */
    public static void await(String claim, BooleanSupplier condition) {
        if (!Poll.until(PATIENCE, condition)) {
            throw new AssertionError("This did not come true within " + PATIENCE.toSeconds() + " s: " + claim);
        }
    }

    /**
     * Starts nodes side by side, and returns them once all have joined.
     *
     * @throws IllegalStateException with its log, if one does not start
     */
    public List<TestNode> add(NodeConfig... nodes) {
        return site().start(List.of(nodes));
    }

    /** Returns the node of that name, be it alive or not. */
    public TestNode node(String name) {
        return site().nodes.stream()
                .filter(node -> node.name().equals(name))
                .findAny()
                .orElseThrow(
                        () -> new IllegalArgumentException("no node is named " + name + "; there are " + site().nodes));
    }

    /**
     * Finds a worker by the id that {@code ProcessHandle.current().pid()} gives in one of its tasks or actors.
     *
     * @throws IllegalArgumentException if no node has that worker
     */
    public TestWorker worker(long pid) {
        return site().nodes.stream()
                .flatMap(node -> node.workers().stream())
                .filter(worker -> worker.pid() == pid)
                .findAny()
                .orElseThrow(() -> new IllegalArgumentException("no node has a worker with the process id " + pid));
    }

    /** Returns the addresses of the running nodes in the order in which they were added, as {@code --cluster} takes them. */
    public String address() {
        return site().addresses();
    }

    /** Returns the cluster's {@code TROUPE_HOME}. A program that has it reaches the nodes by their sockets, and others by gRPC. */
    public Path home() {
        return site().home;
    }

    /** Starts a job, attached to the first running node as a driver on its machine is. */
    public Cluster connect() {
        return connect(UnaryOperator.identity());
    }

    /** Like {@link #connect()}, with other options, such as one node's address. */
    public Cluster connect(UnaryOperator<ClusterBuilder> options) {
        return open(home(), options);
    }

    /** Like {@link #connect(UnaryOperator)}, but as a driver on another machine: over gRPC, and with no shared memory. */
    public Cluster connectRemotely(UnaryOperator<ClusterBuilder> options) {
        return open(site().folder.resolve("elsewhere"), builder -> options.apply(builder.credentials(home())));
    }

    /** Kills several nodes at the same moment. */
    public void kill(TestNode... nodes) {
        site().kill(List.of(nodes));
    }

    /**
     * Cuts the given nodes off from all the others that there are now, until {@link #heal()}. Heartbeats and messages are
     * dropped both ways; drivers' links and the transfer of large values are not cut. After some seconds the side that has no
     * majority of the heads is declared down.
     */
    public void partition(TestNode... side) {
        List<TestNode> inside = List.of(side);
        List<TestNode> outside =
                site().nodes.stream().filter(node -> !inside.contains(node)).toList();
        inside.forEach(node -> node.cutFrom(outside, true));
        outside.forEach(node -> node.cutFrom(inside, false));
        awaitCuts();
    }

    /** Ends every partition. A node that was declared down meanwhile learns of it, and exits. */
    public void heal() {
        site().nodes.forEach(TestNode::mend);
        awaitCuts();
    }

    private void awaitCuts() {
        await("the nodes apply the partition", () -> site().nodes.stream().allMatch(TestNode::hasAppliedCuts));
    }

    private Cluster open(Path home, UnaryOperator<ClusterBuilder> options) {
        Cluster driver = options.apply(ClientImplementation.builder(home).address(address()))
                .open();
        drivers.add(driver);
        return driver;
    }

    Site site() {
        Site current = site;
        if (current == null) {
            throw new IllegalStateException(
                    "a TestCluster runs only during a test, and must be in a field with @RegisterExtension");
        }
        return current;
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        openClasses++;
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        Site shared = site;
        if (shared == null) {
            beforeSite = Footprint.take();
            site = new Site();
            site().start(first);
        } else {
            shared.launchAll(
                    shared.nodes.stream().filter(node -> !node.isAlive()).toList());
        }
        beforeTest = Footprint.take();
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        if (site == null) {
            return;
        }
        // A test that has timed out leaves its thread interrupted, and every wait below would end at once.
        Thread.interrupted();
        boolean sound = false;
        try {
            if (context.getExecutionException().isEmpty()) {
                checkForLeaks();
                sound = true;
            }
        } finally {
            if (!sound) {
                System.err.print(report(context.getDisplayName()));
            }
            drivers.forEach(Cluster::close);
            drivers.clear();
            if (!sound || openClasses == 0 || first.isEmpty() || !site().hasMajority()) {
                stop(sound);
            }
        }
    }

    @Override
    public void afterAll(ExtensionContext context) throws IOException {
        if (--openClasses == 0 && site != null) {
            stop(true);
        }
    }

    private void checkForLeaks() {
        Site used = site();
        used.kill(used.living().stream()
                .filter(node -> used.isPaused(node.process().toHandle()) || node.isCutOff())
                .toList());
        used.resumeAll();
        heal();
        drivers.forEach(Cluster::close);
        Leftovers.assertNone(used, Leftovers.PATIENCE);
        if (openClasses > 0 && !first.isEmpty()) {
            List<TestNode> added = used.nodes.stream().skip(first.size()).toList();
            used.kill(added);
            used.nodes.removeAll(added);
            Leftovers.assertNone(used, Leftovers.PATIENCE);
            requireNonNull(beforeTest).assertNothingAdded(Footprint.PATIENCE, used::processes);
        }
    }

    private void stop(boolean check) throws IOException {
        try (var _ = site()) {
            site = null;
        }
        if (check) {
            requireNonNull(beforeSite).assertNothingAdded(Footprint.PATIENCE);
        }
    }

    String report(String test) {
        StringBuilder text = new StringBuilder("==== " + test + " has failed.\n");
        for (Cluster driver : drivers) {
            text.append("---- Troubled tasks of job ").append(driver.jobId()).append(":\n");
            text.append(Driver.troubledStories(driver)).append('\n');
        }
        for (TestNode node : site().nodes) {
            List<String> lines = node.log().lines().toList();
            text.append("---- The log of %s at %s, which %s:\n"
                    .formatted(node, node.address(), node.isAlive() ? "runs" : "has ended"));
            lines.stream()
                    .skip(Math.max(0, lines.size() - LOG_LINES_SHOWN))
                    .forEach(line -> text.append(line).append('\n'));
        }
        return text.toString();
    }
}
