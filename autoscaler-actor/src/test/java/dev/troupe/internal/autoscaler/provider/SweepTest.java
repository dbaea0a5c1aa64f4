package dev.troupe.internal.autoscaler.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class SweepTest {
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

        assertEquals(Set.of("a", "late"), Sweep.stopAll(provider));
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

        String message =
                assertThrows(IOException.class, () -> Sweep.stopAll(provider)).getMessage();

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

        assertThrows(IOException.class, () -> Sweep.stopAll(provider, Duration.ofMillis(100)));
    }
}
