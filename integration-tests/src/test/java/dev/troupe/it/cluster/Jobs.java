package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskContext;
import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.StoreReport;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;

/** What the tests on real nodes have in common. */
final class Jobs {
    static final long MIB = 1 << 20;

    private Jobs() {}

    /** Describes a node that offers a resource of its own name, so that work can be sent to it. */
    static NodeConfig node(String name) {
        return NodeConfig.node(name).resource(name, 100);
    }

    static NodeConfig head(String name) {
        return NodeConfig.head(name).resource(name, 100);
    }

    static TaskBuilder on(String node, Cluster cluster) {
        return cluster.task().resource(node, 1);
    }

    static Cluster connect(TestCluster nodes) {
        return nodes.connect(Jobs::cheaply);
    }

    static Cluster connect(TestCluster nodes, String node) {
        return nodes.connect(
                builder -> cheaply(builder).address(nodes.node(node).address()));
    }

    /** Ships only what the tests' own classes mention, and starts workers with the flags that cost least. */
    static ClusterBuilder cheaply(ClusterBuilder builder) {
        return builder.jvmOptions("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")
                .classPath(ClassPaths.of(Jobs.class.getClassLoader()).stream()
                        .filter(entry -> entry.getFileName()
                                .toString()
                                .matches(".*classes|(troupe-(testkit|client)|junit-jupiter-api|opentest4j).*"))
                        .toList());
    }

    static String here() {
        return TaskContext.current().nodeName();
    }

    static long pid() {
        return ProcessHandle.current().pid();
    }

    /** Returns a large value in which no two numbers are the same, nor the same as another seed's. */
    static long[] numbers(long seed, long bytes) {
        return LongStream.range(0, bytes / Long.BYTES)
                .map(index -> (seed << 32) + index)
                .toArray();
    }

    static long checksum(long[] numbers) {
        return Arrays.stream(numbers).reduce(0, (sum, number) -> 31 * sum + number);
    }

    static Set<String> members(Cluster cluster) {
        return new TreeSet<>(cluster.nodes().stream().map(NodeInfo::name).toList());
    }

    static QueryResult.Status status(TestCluster nodes) {
        return QueryClient.status(nodes.home(), nodes.address());
    }

    static QueryResult.Objects objects(TestCluster nodes) {
        return QueryClient.objects(nodes.home(), nodes.address());
    }

    static StoreReport store(TestCluster nodes, String node) {
        return objects(nodes).stores().stream()
                .filter(row -> row.node().equals(node))
                .findAny()
                .orElseThrow()
                .report();
    }

    static void awaitDone(List<? extends Ref<?>> refs) {
        assertEquals(
                refs.size(), Ref.await(refs, refs.size(), Duration.ofMinutes(1)).size(), "refs that are done");
    }

    static void assertMentions(String text, String... parts) {
        for (String part : parts) {
            assertTrue(text.contains(part), () -> "'" + part + "' is not in: " + text);
        }
    }
}
