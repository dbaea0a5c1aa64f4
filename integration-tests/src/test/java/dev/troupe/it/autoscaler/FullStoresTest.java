package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.NodeConfig.head;
import static dev.troupe.testkit.NodeConfig.node;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.it.autoscaler.DrainTest.Counter;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("slow")
class FullStoresTest {
    @RegisterExtension
    final TestCluster nodes =
            TestCluster.of(small(head("head").cpus(0)), node("old").cpus(1));

    private static NodeConfig small(NodeConfig node) {
        return node.storeBytes(2 << 20).spillQuotaBytes(1 << 20);
    }

    private static void assertRefused(QueryResult.Drained answer) {
        assertTrue(String.valueOf(answer.refusal()).startsWith("no head could take the state"), answer::toString);
    }

    @Test
    void aStateThatNoOtherStoreHasRoomForKeepsItsNodeAndItsCluster() {
        ActorHandle<Counter> actor = nodes.connect().actor().cpus(1).detached().spawn(Counter::new);
        assertEquals(1, actor.call(Counter::add).get());

        assertRefused(QueryClient.stopDetachedActors(nodes.address(), Duration.ofSeconds(30), false));
        assertEquals(2, actor.call(Counter::add).get());

        // With more CPUs, it would be chosen every time.
        nodes.add(small(node("small").cpus(2)));
        assertRefused(QueryClient.drain(nodes.address(), "old", Duration.ofSeconds(2)));
        assertEquals(3, actor.call(Counter::add).get());
        actor.kill();
    }
}
