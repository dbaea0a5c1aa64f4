package dev.troupe.internal.autoscaler.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InstanceCleanupTest {
    private static class Fake implements NodeProvider {
        final Set<String> instances = ConcurrentHashMap.newKeySet();

        Fake(String... ids) {
            instances.addAll(List.of(ids));
        }

        @Override
        public void launch(Launch launch) {
            instances.add(launch.id());
        }

        @Override
        public void stop(String id) throws IOException, InterruptedException {
            instances.remove(id);
        }

        @Override
        public Set<String> running() {
            return Set.copyOf(instances);
        }
    }

    @Test
    void anInstanceThatIsListedLateIsStoppedToo() throws Exception {
        Fake provider = new Fake("a") {
            @Override
            public void stop(String id) throws IOException, InterruptedException {
                instances.add("late");
                super.stop(id);
            }
        };

        assertEquals(Set.of("a", "late"), InstanceCleanup.stopAll(provider, _ -> true));
    }

    @Test
    void anInstanceThatCannotBeStoppedIsNamedAndDoesNotSpareTheOthers() {
        Fake provider = new Fake("a", "stuck", "z") {
            @Override
            public void stop(String id) throws IOException, InterruptedException {
                if (id.equals("stuck")) {
                    throw new IOException("no answer");
                }
                super.stop(id);
            }
        };

        String message = assertThrows(IOException.class, () -> InstanceCleanup.stopAll(provider, _ -> true))
                .getMessage();

        assertTrue(message.contains("stop stuck") && message.contains("no answer"), message);
        assertEquals(Set.of("stuck"), provider.instances);
    }

    @Test
    void aProviderThatHangsEndsInAnError() {
        Fake provider = new Fake("a") {
            @Override
            public void stop(String id) throws InterruptedException {
                new CountDownLatch(1).await();
            }
        };

        assertThrows(IOException.class, () -> InstanceCleanup.stopAll(provider, _ -> true, Duration.ofMillis(100)));
    }

    @Test
    void theInstancesOfAnotherClusterOfTheSameNameAreLeft(@TempDir Path state) throws Exception {
        Fake provider = new Fake("beef-1", "../..");
        OwnLaunches own = new OwnLaunches(state);
        own.begin();
        assertEquals(Set.of(), InstanceCleanup.stopAll(provider, own::includes));

        Path file = Files.writeString(
                state.resolve("cluster.yaml"),
                "{provider: {type: local}, available_node_types: {small: {resources: {CPU: 1}}}}");
        CountDownLatch answered = new CountDownLatch(2);
        try (Provisioner head = new Provisioner(
                ClusterFile.read(file), provider, state, () -> List.of("127.0.0.1:7400"), _ -> answered.countDown())) {
            head.order(new ToNode.Provision("cafe-1", "small"));
            head.order(new ToNode.Provision("cafe-2", "small"));
            answered.await();
        }

        assertEquals(Set.of("cafe-1", "cafe-2"), InstanceCleanup.stopAll(provider, own::includes));
        assertEquals(Set.of("beef-1", "../.."), provider.running());
    }
}
