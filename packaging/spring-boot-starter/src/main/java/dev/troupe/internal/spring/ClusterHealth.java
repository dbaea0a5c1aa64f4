package dev.troupe.internal.spring;

import dev.troupe.Cluster;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;

/** Is up while the heads answer. A cluster waits out an outage, so checks share one question and give up on it early. */
final class ClusterHealth implements HealthIndicator {
    private static final int PATIENCE_SECONDS = 3;

    private final Cluster cluster;
    private CompletableFuture<Integer> nodes = CompletableFuture.completedFuture(0);

    ClusterHealth(Cluster cluster) {
        this.cluster = cluster;
    }

    private synchronized CompletableFuture<Integer> ask() {
        if (nodes.isDone()) {
            nodes = CompletableFuture.supplyAsync(() -> cluster.nodes().size(), Thread::startVirtualThread);
        }
        return nodes;
    }

    @Override
    public Health health() {
        try {
            return Health.up()
                    .withDetail("nodes", ask().get(PATIENCE_SECONDS, TimeUnit.SECONDS))
                    .build();
        } catch (ExecutionException e) {
            return Health.down()
                    .withDetail("error", String.valueOf(e.getCause()))
                    .build();
        } catch (TimeoutException _) {
            return Health.down()
                    .withDetail("error", "no head has answered in " + PATIENCE_SECONDS + " s")
                    .build();
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            return Health.unknown().build();
        }
    }
}
