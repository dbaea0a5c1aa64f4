package dev.troupe.it.cluster;

import static dev.troupe.it.cluster.Jobs.connect;
import static dev.troupe.it.cluster.Jobs.head;
import static dev.troupe.it.cluster.Jobs.node;
import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Ref;
import dev.troupe.internal.connect.HeadTimeout;
import dev.troupe.testkit.TestCluster;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class HeadlessDriverTest {
    @RegisterExtension
    final TestCluster nodes =
            TestCluster.of(head("head").cpus(0), node("a").jvmOptions("-Dtroupe.cluster.warn-after=8s"));

    @Test
    void theTimeThatADriversNodeWasWithoutAHeadCountsAsTheDriversOwn() {
        Cluster cluster;
        System.setProperty(HeadTimeout.SECONDS, "1");
        try {
            cluster = connect(nodes, "a");
        } finally {
            System.clearProperty(HeadTimeout.SECONDS);
        }
        assertEquals(1, cluster.submit(() -> 1).get());
        Ref<Void> endless = cluster.task().run(() -> new CountDownLatch(1).await());

        nodes.node("head").kill();
        await("the node has missed its head", () -> nodes.node("a").log().contains("No head is in reach"));
        assertFalse(endless.isDone());
        nodes.node("a").kill();

        String why =
                assertThrows(ClusterUnavailableException.class, endless::get).getMessage();
        assertTrue(Integer.parseInt(why.replaceFirst(".*no head for (\\d+) s.*", "$1")) >= 4, why);
    }
}
