package dev.troupe.testkit;

import static java.util.Objects.requireNonNull;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.Resources;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What every {@link NodeProvider} must do, as tests. Extend it, and say how to open your provider and where a running
 * head is. The tests launch real nodes, at most two at once, and stop them again.
 */
public abstract class NodeProviderContract {
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);

    /** A provider that hands its arguments to a shell, or splits them, does not deliver this whole. */
    private static final String AWKWARD_RESOURCE = "two words, 'quotes' \"and\" $HOME; *";

    private final String run = "contract-" + UUID.randomUUID().toString().substring(0, 8);
    private final List<NodeProvider> opened = new ArrayList<>();
    private final Set<String> launched = new LinkedHashSet<>();

    @TempDir
    private @Nullable Path folder;

    /** Returns the factory under test. */
    protected abstract NodeProvider.Factory factory();

    /** Returns {@code HOST:PORT} of a running head with no autoscaler, which this JVM and launched nodes can reach. */
    protected abstract String headAddress();

    /** Returns the provider's settings, as in {@code cluster.yaml}. */
    protected Map<String, Object> settings() {
        return Map.of();
    }

    /** Returns the {@code node_config} of the launched nodes. */
    protected Map<String, Object> nodeConfig() {
        return Map.of();
    }

    /** Returns how long a node may take to join or to go, and a listing to catch up. */
    protected Duration patience() {
        return Duration.ofMinutes(1);
    }

    @Test
    public void theFactoryIsFoundByServiceLoader() {
        assertTrue(
                ServiceLoader.load(NodeProvider.Factory.class).stream()
                        .anyMatch(found -> found.type() == factory().getClass()),
                "name the factory in META-INF/services/" + NodeProvider.Factory.class.getName());
    }

    @Test
    public void stoppingAnUnknownIdDoesNothing() throws Exception {
        NodeProvider provider = open(run);

        provider.stop(run + "-unknown");
        provider.stop(run + "-unknown");

        assertEquals(Set.of(), provider.running());
    }

    @Test
    public void anInstanceThatIsStoppedBeforeItsNodeJoinsGoes() throws Exception {
        NodeProvider provider = open(run);
        Launch launch = order("early");

        provider.launch(launch);
        provider.stop(launch.id());

        await(Set.of(), provider::running, "the listing");
    }

    @Test
    public void eachIdStartsOneNodeThatOutlivesItsProviderAndIsStoppedAloneByAnother() throws Exception {
        Launch first = order("first");
        Launch second = order("second");
        try (NodeProvider original = factory().open(context(run))) {
            original.launch(first);
            original.launch(first);
            original.launch(second);
        }
        NodeProvider successor = open(run);
        successor.launch(second);
        NodeProvider stranger = open(run + "-other");

        try (Cluster cluster =
                Cluster.builder().address(headAddress()).classPath(List.of()).open()) {
            await(Set.of(first.id(), second.id()), successor::running, "the listing");
            await(List.of(first.id(), second.id()), () -> names(cluster), "the nodes");
            for (NodeInfo node : nodes(cluster)) {
                assertEquals(2, node.total().get(AWKWARD_RESOURCE));
                assertEquals(1, node.total().get("CPU"));
            }
            assertEquals(Set.of(), stranger.running(), "another cluster's listing");

            stranger.stop(second.id());
            successor.stop(first.id());
            successor.stop(first.id());

            await(Set.of(second.id()), successor::running, "the listing");
            await(List.of(second.id()), () -> names(cluster), "the nodes");
        }
    }

    @AfterEach
    public final void stopWhatWasLaunched() throws Exception {
        try {
            NodeProvider provider = open(run);
            for (String id : launched) {
                provider.stop(id);
            }
        } finally {
            opened.forEach(NodeProvider::close);
        }
    }

    private ProviderContext context(String cluster) {
        return ProviderContext.of(cluster, requireNonNull(folder).resolve(cluster))
                .withSettings(settings());
    }

    private NodeProvider open(String cluster) throws IOException {
        NodeProvider provider = factory().open(context(cluster));
        opened.add(provider);
        return provider;
    }

    private Launch order(String name) {
        String id = run + "-" + name;
        launched.add(id);
        List<String> arguments = List.of(
                "--seed-nodes=" + headAddress(),
                "--launch-id=" + id,
                "--name=" + id,
                "--cpus=1",
                "--object-store-memory=16m",
                "--resource=" + AWKWARD_RESOURCE + "=2");
        return Launch.of(id, "small", Resources.cpus(1), arguments).withNodeConfig(nodeConfig());
    }

    private List<NodeInfo> nodes(Cluster cluster) {
        return cluster.nodes().stream()
                .filter(node -> node.name().startsWith(run) && !node.name().endsWith("-early"))
                .toList();
    }

    private List<String> names(Cluster cluster) {
        return nodes(cluster).stream().map(NodeInfo::name).sorted().toList();
    }

    private <T> void await(T expected, Callable<T> actual, String what) throws Exception {
        long began = System.nanoTime();
        T seen = actual.call();
        while (!expected.equals(seen) && System.nanoTime() - began < patience().toNanos()) {
            Thread.sleep(LOOK_EVERY);
            seen = actual.call();
        }
        assertEquals(expected, seen, what);
    }
}
