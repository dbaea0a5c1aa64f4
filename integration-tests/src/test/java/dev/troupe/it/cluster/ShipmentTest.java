package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.internal.program.DurableUpload;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ShipmentTest {
    @RegisterExtension
    final TestCluster nodes = TestCluster.of(Jobs.head("head").cpus(0), Jobs.node("a"));

    @Test
    void aShippedFileOutlastsTheOnlyNodeThatHadIt(@TempDir Path folder) throws IOException {
        byte[] content = new byte[3 << 20];
        new Random(1).nextBytes(content);
        Path file = Files.write(folder.resolve("archive"), content);
        try (Cluster cluster = Jobs.connect(nodes, "a")) {
            Ref<Blob> shipped = DurableUpload.of(file, cluster);
            Files.delete(file);
            Jobs.awaitDone(List.of(shipped));
            assertTrue(Jobs.store(nodes, "head").blobs().stream()
                    .noneMatch(copy -> copy.size() >> 16 == content.length >> 16));
            nodes.add(Jobs.node("b"));

            nodes.kill(nodes.node("a"));

            assertArrayEquals(
                    content,
                    cluster.submit(() -> shipped.get().open().readAllBytes()).get());
        }
    }
}
