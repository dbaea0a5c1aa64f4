package dev.troupe.internal.operations;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.QueryResult;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Begins drains, each of which then takes one of the threads until it is over. */
public record NodeDrains(String cluster, ExecutorService threads) {
    public static final Duration USUAL_DEADLINE = Duration.ofSeconds(30);

    /** Returns once the node is draining, as it may be this one, which could not say that it has gone. */
    public void begin(String node, Duration deadline) throws InterruptedException {
        Future<QueryResult.Drained> drain = threads.submit(() -> QueryClient.drain(cluster, node, deadline));
        while (true) {
            try {
                String refusal = drain.get(20, TimeUnit.MILLISECONDS).refusal();
                if (refusal != null) {
                    throw new OperationException(
                            called(node).findAny().isEmpty()
                                    ? OperationException.Reason.NOT_FOUND
                                    : OperationException.Reason.REFUSED,
                            "node " + node + " is not drained: " + refusal);
                }
                return;
            } catch (ExecutionException e) {
                throw OperationException.of((Exception) requireNonNull(e.getCause()));
            } catch (TimeoutException _) {
                if (called(node).anyMatch(NodeStatus::draining)) {
                    return;
                }
            }
        }
    }

    private Stream<NodeStatus> called(String node) {
        return QueryClient.status(cluster).nodes().stream()
                .filter(each -> each.spec().isCalled(node));
    }
}
