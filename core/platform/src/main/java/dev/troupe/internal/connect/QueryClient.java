package dev.troupe.internal.connect;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

public final class QueryClient {
    /** Long enough for the heads to change while we wait. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Duration BRIEF_PATIENCE = Duration.ofSeconds(3);
    private static final Duration HANDOVER_PATIENCE = Duration.ofMinutes(30);

    private QueryClient() {}

    public static QueryResult.Status status(String addresses) {
        return status(Home.directory(), addresses);
    }

    public static QueryResult.Status status(Path home, String addresses) {
        return (QueryResult.Status) inspect(home, addresses, new Query.Status(), PATIENCE);
    }

    public static QueryResult.Kinds kinds(Path home, String addresses) {
        return (QueryResult.Kinds) inspect(home, addresses, new Query.Kinds(), PATIENCE);
    }

    public static QueryResult.Objects objects(String addresses) {
        return objects(Home.directory(), addresses);
    }

    public static QueryResult.Objects objects(Path home, String addresses) {
        return (QueryResult.Objects) inspect(home, addresses, new Query.Objects(), PATIENCE);
    }

    /** Removes the node that has the given name, id or address, and waits until it has gone or has refused. */
    public static QueryResult.Drained drain(String addresses, String node, Duration deadline) {
        List<NodeStatus> before = nodesIfAHeadAnswers(addresses);
        if (inspect(addresses, new Query.Down(node)) instanceof QueryResult.Drained) {
            return downed(before.stream().filter(each -> each.spec().isCalled(node)));
        }
        List<NodeStatus> nodes = before.isEmpty() ? status(addresses).nodes() : before;
        List<NodeStatus> named =
                nodes.stream().filter(each -> each.spec().isCalled(node)).toList();
        if (named.size() != 1) {
            return new QueryResult.Drained(
                    named.isEmpty()
                            ? "there is no such node; see 'troupe status'"
                            : "several nodes have that name; give its address");
        }
        NodeSpec target = named.getFirst().spec();
        // Asked through the node itself, the answer would leave with it.
        List<String> others = Stream.concat(
                        Addresses.parse(addresses).stream().map(Object::toString),
                        nodes.stream().map(each -> each.spec().address()))
                .filter(address -> !address.equals(target.address()) || nodes.size() == 1)
                .toList();
        Query query = named.getFirst().reachable()
                ? new Query.Remove(target.id(), deadline.toMillis())
                : new Query.Down(target.address());
        QueryResult found =
                inspect(Home.directory(), String.join(",", others), query, deadline.plus(HANDOVER_PATIENCE));
        if (!(found instanceof QueryResult.Drained drained)) {
            return new QueryResult.Drained("it was unreachable a moment ago; try again");
        }
        return query instanceof Query.Down ? downed(named.stream()) : drained;
    }

    /** Has the detached actors leave their states with the heads, before the cluster stops. Names those that are lost. */
    public static QueryResult.Drained stopDetachedActors(String addresses, Duration deadline, boolean force) {
        // A cluster without a head is not waited for as long as large states are.
        var _ = status(addresses);
        Query stop = new Query.Stop(deadline.toMillis(), force);
        return (QueryResult.Drained) inspect(Home.directory(), addresses, stop, deadline.plus(HANDOVER_PATIENCE));
    }

    /** A member can be declared down without a head, but only a head knows what is on it. */
    private static List<NodeStatus> nodesIfAHeadAnswers(String addresses) {
        try {
            return ((QueryResult.Status) inspect(Home.directory(), addresses, new Query.Status(), BRIEF_PATIENCE))
                    .nodes();
        } catch (ClusterUnavailableException _) {
            return List.of();
        }
    }

    /** Names the work that has ended with a node. A driver attaches to another, and a bundle is placed again. */
    private static QueryResult.Drained downed(Stream<NodeStatus> node) {
        return new QueryResult.Drained(
                null,
                node.flatMap(each -> each.obligations().stream())
                        .flatMap(work -> switch (work.kind()) {
                            case RUNNING_TASK, BLOCKED_TASK -> Stream.of("the tasks of job " + work.job());
                            case ACTOR -> Stream.of("the actors of job " + work.job());
                            case PROCESS -> Stream.of("the programs of job " + work.job());
                            case BUNDLE, DRIVER, TRANSFER -> Stream.empty();
                        })
                        .distinct()
                        .toList());
    }

    public static QueryResult inspect(String addresses, Query query) {
        return inspect(
                Home.directory(),
                addresses,
                query,
                query instanceof Query.Stack stack && stack.seconds() > 0
                        ? PATIENCE.multipliedBy(2).plusSeconds(stack.seconds())
                        : PATIENCE);
    }

    private static QueryResult inspect(Path home, String addresses, Query query, Duration patience) {
        return NodeConnection.first(
                ClientIdentity.at(home), Addresses.parse(addresses), (address, connection, timeout) -> {
                    CompletableFuture<Boolean> alive = new CompletableFuture<>();
                    CompletableFuture<QueryResult> finding = new CompletableFuture<>();
                    try (Link link = connection.link()) {
                        link.listen(new Link.Listener() {
                            @Override
                            public void received(List<Message> messages) {
                                alive.complete(true);
                                for (Message message : messages) {
                                    if (message instanceof LinkMessage.Inspected inspected) {
                                        finding.complete(inspected.finding());
                                    }
                                }
                            }

                            @Override
                            public void refused(String reason) {
                                alive.completeExceptionally(new ClusterUnavailableException(reason));
                            }

                            @Override
                            public void closed(String reason) {
                                alive.completeExceptionally(new IOException(reason));
                                finding.completeExceptionally(new IOException(reason));
                            }
                        });
                        link.send(List.of(new LinkMessage.Ping(), new LinkMessage.Inspect(query)));
                        NodeConnection.await(alive, timeout);
                        if (!waitFor(finding, patience)) {
                            throw new ClusterUnavailableException(
                                    "the node at " + address + " answers, but no head does");
                        }
                        return NodeConnection.await(finding, Duration.ZERO);
                    }
                });
    }

    private static boolean waitFor(CompletableFuture<?> answer, Duration patience) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        var _ = answer.whenComplete((_, _) -> done.countDown());
        return done.await(patience.toNanos(), TimeUnit.NANOSECONDS);
    }
}
