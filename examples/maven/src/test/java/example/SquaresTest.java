package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Cluster;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class SquaresTest {
    @RegisterExtension
    final TestCluster nodes = TestCluster.of(NodeConfig.head("head"));

    @Test
    void itSquaresOnAnEmbeddedCluster() {
        try (Cluster cluster = Cluster.local()) {
            assertEquals(List.of(16), Squares.of(cluster, List.of(4)));
        }
    }

    @Test
    void itSquaresOnARealNode() {
        assertEquals(List.of(25), Squares.of(nodes.connect(), List.of(5)));
    }
}
