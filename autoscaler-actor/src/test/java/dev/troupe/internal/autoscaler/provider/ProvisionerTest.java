package dev.troupe.internal.autoscaler.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProvisionerTest {
    private final BlockingQueue<ToRecord.Provisioned> answers = new LinkedBlockingQueue<>();
    private final BlockingQueue<String> calls = new LinkedBlockingQueue<>();
    private Provisioner provisioner;

    /** Hangs on the launch "hung", and throws on "refused". */
    private final NodeProvider provider = new NodeProvider() {
        @Override
        public void launch(Launch launch) throws IOException, InterruptedException {
            calls.add("launch " + launch.id());
            if (launch.id().equals("hung")) {
                new CountDownLatch(1).await();
            } else if (launch.id().equals("refused")) {
                throw new IOException("over quota");
            }
        }

        @Override
        public void stop(String id) {
            calls.add("stop " + id);
        }

        @Override
        public Set<String> running() {
            return Set.of();
        }
    };

    @BeforeEach
    void start(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(
                folder.resolve("cluster.yaml"),
                "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 1}}}}");
        provisioner = new Provisioner(
                ClusterFile.read(file), provider, folder, () -> List.of("127.0.0.1:7400"), answers::add);
    }

    @AfterEach
    void close() {
        provisioner.close();
    }

    @Test
    void aProvidersErrorIsPassedOnInItsOwnWords() throws InterruptedException {
        provisioner.order(new ToNode.Provision("refused", "small"));
        assertEquals(new ToRecord.Provisioned("refused", false, "over quota", null), answers.take());
    }

    @Test
    void aHungLaunchHoldsUpNoOtherAndIsInterruptedByItsStop() throws InterruptedException {
        provisioner.order(new ToNode.Provision("hung", "small"));
        assertEquals("launch hung", calls.take());
        provisioner.order(new ToNode.Provision("hung", "small"));
        provisioner.order(new ToNode.Provision("fine", "small"));
        assertEquals(new ToRecord.Provisioned("fine", false, null, null), answers.take());

        provisioner.order(new ToNode.Provision("hung", null));
        assertEquals(new ToRecord.Provisioned("hung", false, "it did not answer in time", null), answers.take());
        provisioner.order(new ToNode.Provision("hung", "small"));
        provisioner.order(new ToNode.Provision("hung", null));

        assertEquals(new ToRecord.Provisioned("hung", true, null, null), answers.take());
        assertEquals(List.of("launch fine", "stop hung"), List.copyOf(calls));
    }

    private static NodeProvider seeing(Set<String> running) {
        return new NodeProvider() {
            @Override
            public void launch(Launch launch) throws IOException {
                throw new IOException("it sees " + running);
            }

            @Override
            public void stop(String id) {}

            @Override
            public Set<String> running() {
                return running;
            }
        };
    }

    @Test
    void settingsThatLoseSightOfALaunchAreRefused(@TempDir Path folder) throws Exception {
        List<ClusterConfig> regions = new ArrayList<>();
        for (String region : List.of("a", "b")) {
            regions.add(ClusterFile.read(Files.writeString(
                    folder.resolve(region),
                    "{provider: {type: cloud, region: " + region
                            + "}, available_node_types: {small: {resources: {CPU: 1}}}}")));
        }
        provisioner.replace(regions.getFirst(), seeing(Set.of("x")));

        assertTrue(assertThrows(IOException.class, () -> provisioner.replace(regions.getLast(), seeing(Set.of())))
                .getMessage()
                .contains("no longer finds the launches x;"));

        provisioner.order(new ToNode.Provision("next", "small"));
        assertEquals("it sees [x]", answers.take().error());
    }
}
