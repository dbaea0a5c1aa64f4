package dev.troupe.internal.rpc;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.connect.QueryClient;
import dev.troupe.internal.listing.Status;
import dev.troupe.internal.operations.NodeDrains;
import dev.troupe.internal.operations.OperationException;
import dev.troupe.internal.v1.Cluster;
import dev.troupe.internal.v1.DrainNodeRequest;
import dev.troupe.internal.v1.DrainNodeResponse;
import dev.troupe.internal.v1.Event;
import dev.troupe.internal.v1.ListNodesRequest;
import dev.troupe.internal.v1.ListNodesResponse;
import dev.troupe.internal.v1.WatchEventsRequest;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.time.Duration;
import java.util.concurrent.CompletionStage;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.javadsl.Source;

/** Serves one call of {@code troupe.v1.Cluster}. */
record ClusterService(String cluster, NodeDrains drains, RpcCall call) implements Cluster {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final Duration LONGEST_GRACE = Duration.ofDays(365);

    /** More than a ledger keeps. A new ledger tells again of those that the autoscaler hands it. */
    private static final int REMEMBERED = 4000;

    @Override
    public CompletionStage<ListNodesResponse> listNodes(ListNodesRequest request) {
        return call.answer(() -> {
            RpcPage<Status.Node> page = RpcPage.of(
                    "nodes",
                    Status.of(cluster).nodes().stream(),
                    node -> node.name() + " " + node.id(),
                    request.getPageSize(),
                    request.getPageToken());
            return ListNodesResponse.newBuilder()
                    .addAllNodes(page.rows().stream().map(RpcMessages::of).toList())
                    .setNextPageToken(page.nextToken())
                    .build();
        });
    }

    @Override
    public Source<Event, NotUsed> watchEvents(WatchEventsRequest request) {
        return call.stream(out -> {
            long sinceMs = millisOf(request.getSince());
            BoundedMap<ClusterEvent, Boolean> told = new BoundedMap<>(REMEMBERED);
            while (true) {
                for (ClusterEvent event :
                        ((QueryResult.Events) QueryClient.inspect(cluster, new Query.Events())).events()) {
                    if (event.timeMs() >= sinceMs && !told.contains(event)) {
                        told.put(event, true);
                        out.send(RpcMessages.of(event));
                    }
                }
                Thread.sleep(LOOK_EVERY);
            }
        });
    }

    @Override
    public CompletionStage<DrainNodeResponse> drainNode(DrainNodeRequest request) {
        return call.answer(() -> {
            drains.begin(
                    request.getNode(), request.hasGrace() ? graceOf(request.getGrace()) : NodeDrains.USUAL_DEADLINE);
            return DrainNodeResponse.getDefaultInstance();
        });
    }

    private static long millisOf(com.google.protobuf.Timestamp time) {
        return Math.clamp(time.getSeconds(), 0, Long.MAX_VALUE / 2000) * 1000 + time.getNanos() / 1_000_000;
    }

    private static Duration graceOf(com.google.protobuf.Duration grace) {
        long seconds = grace.getSeconds();
        int nanos = grace.getNanos();
        if (seconds < 0 || nanos < 0 || seconds > LONGEST_GRACE.toSeconds()) {
            throw OperationException.invalid("'grace' must be between zero and a year");
        }
        return Duration.ofSeconds(seconds, nanos);
    }
}
