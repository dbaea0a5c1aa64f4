package dev.troupe.internal.cluster;

import static dev.troupe.internal.cluster.TestNode.freePort;
import static dev.troupe.internal.cluster.TestNode.other;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import dev.troupe.fixtures.Postgres;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.RecordId;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("servers")
class ThreeHeadsTest {
    private static final List<RecordId> RECORDS = IntStream.range(0, 16)
            .mapToObj(i -> RecordId.ofActor("r" + i + "."))
            .toList();

    private final List<Integer> ports = List.of(freePort(), freePort(), freePort());

    @TempDir
    Path state;

    @TempDir
    Path database;

    @Test
    void theLedgerAndTheRecordsOutliveTheOldestHeadAndThenAllOfThem() throws Exception {
        try (Postgres postgres = Postgres.withPassword(database)) {
            String clusterId;
            try (NodeProcess oldest = new NodeProcess(head(0, postgres));
                    NodeProcess second = new NodeProcess(head(1, postgres));
                    NodeProcess third = new NodeProcess(head(2, postgres));
                    TestNode node = TestNode.join(other(freePort(), null, ports.getFirst()))) {
                clusterId = node.member.clusterId();
                node.ask(LedgerId.CURRENT, "who", "epoch 1 of 4");
                for (RecordId record : RECORDS) {
                    node.ask(record, "live " + record.key(), "has " + record.key());
                }

                NodeId killed = oldest.id();
                oldest.kill();
                node.heard.await("removed " + killed);
                node.ask(LedgerId.CURRENT, "who", "epoch 2 of 3");
                node.heard.clear();
                for (RecordId record : RECORDS) {
                    node.heard.await("tick " + record.key());
                }

                try (TestNode again = TestNode.join(head(0, postgres))) {
                    again.ask(LedgerId.CURRENT, "who", "epoch 2 of 4");
                    second.signal("STOP");
                    third.signal("STOP");
                    again.heard.await("expelled");
                    assertFalse(node.heard.has("expelled"));
                }
            }
            try (NodeProcess _ = new NodeProcess(head(1, postgres));
                    TestNode founder = TestNode.join(head(0, postgres))) {
                assertEquals(clusterId, founder.member.clusterId());
                assertEquals("r3.", founder.ask(RECORDS.get(3), "look", "has"));
            }
        }
    }

    private MemberSettings head(int index, Postgres postgres) {
        List<String> seeds = ports.stream().map(port -> "localhost:" + port).toList();
        return new MemberSettings(
                false,
                true,
                "127.0.0.1",
                "127.0.0.1",
                ports.get(index),
                seeds,
                3,
                state.resolve("head" + index),
                postgres.url(),
                Postgres.PASSWORD,
                null);
    }
}
