package dev.troupe.it.autoscaler;

import static dev.troupe.testkit.TestCluster.await;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.Cluster;
import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.batch.PilotProvider;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.provider.NodeProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The provider {@code grid_engine}, against real daemons. */
@Tag("servers")
class GridEngineTest {
    private static GridEngineServers engine;

    @TempDir
    Path home;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        engine = new GridEngineServers(folder);
        engine.start();
    }

    @AfterAll
    static void stop() throws InterruptedException {
        engine.stop();
    }

    @AfterEach
    void down() throws Exception {
        try {
            if (BackgroundNode.read(home.resolve("up")).isPresent()) {
                new Troupe(home).down();
                assertEquals(List.of(), engine.jobs());
            }
        } finally {
            engine.cancelJobs();
        }
    }

    @Nested
    class Contract extends PilotContract {
        @Override
        protected NodeProvider.Factory factory() {
            return new PilotProvider.ForGridEngine();
        }

        @Override
        protected Map<String, Object> settings() {
            return Map.of(
                    "bin_directory",
                    engine.commands.toString(),
                    "log_directory",
                    home.toString(),
                    "setup",
                    List.of("#$ -N other", "unset LD_PRELOAD", QUICK_JVMS));
        }
    }

    private Pilots up(String nodeConfig) throws Exception {
        return Pilots.up(home, "type: grid_engine, bin_directory: " + engine.commands, nodeConfig);
    }

    @Test
    void aClusterOfJobsOnTwoMachinesGrowsReplacesALostNodeAndShrinks() throws Exception {
        up("{nodes: 2, parallel_environment: apart}").growReplaceALostNodeAndShrink(engine::jobs);
    }

    @Test
    void aQueuedJobIsWithdrawnWhenItsWorkHasGone() throws Exception {
        up("{queue: closed}").withdrawAJobWhoseWorkHasGone(engine::jobs);
    }

    @Test
    void aNodeDrainsBeforeItsWallTimeEnds() throws Exception {
        Pilots pilots = up("{time: '1:00:00', notice_seconds: 3545}");
        try (Cluster cluster = Cluster.connect(pilots.head().address())) {
            cluster.requestCapacity(List.of(Resources.cpus(1)));

            await(
                    "a node has drained",
                    () -> !pilots.reasons(ClusterEvent.Kind.DRAINED).isEmpty());
            assertEquals(List.of(), pilots.reasons(ClusterEvent.Kind.LOST));
        }
    }
}
