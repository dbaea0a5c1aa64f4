package dev.troupe.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.List;
import java.util.ServiceLoader;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.spi.SLF4JServiceProvider;

@Tag("slow")
class NodeJvmTest {
    @RegisterExtension
    final TestCluster nodes = TestCluster.of(NodeConfig.head("head"));

    @Test
    void aNodeLogsThoughTheTestHasNoLoggingBackEnd() {
        assertEquals(
                List.of(),
                ServiceLoader.load(SLF4JServiceProvider.class).stream().toList());

        String log = nodes.node("head").log();

        assertTrue(log.lines().anyMatch(line -> line.matches("[\\d:.]{12} INFO Cluster - .*")), log);
        assertFalse(log.contains("SLF4J") || log.contains("Slf4jLogger started"), log);
    }
}
