package dev.troupe.internal.driver;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.Query;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Asks a cluster about itself, without starting a job on it. */
public final class Inspector {
    /** Long enough for the heads to change while we wait. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private Inspector() {}

    public static Finding.Status status(String addresses) {
        return (Finding.Status) inspect(addresses, new Query.Status());
    }

    public static Finding.Objects objects(String addresses) {
        return (Finding.Objects) inspect(addresses, new Query.Objects());
    }

    public static Finding inspect(String addresses, Query query) {
        return Connection.first(Addresses.parse(addresses), (address, connection, timeout) -> {
            CompletableFuture<Boolean> alive = new CompletableFuture<>();
            CompletableFuture<Finding> finding = new CompletableFuture<>();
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
                    public void closed(String reason) {
                        alive.completeExceptionally(new IOException(reason));
                        finding.completeExceptionally(new IOException(reason));
                    }
                });
                link.send(List.of(new LinkMessage.Ping(), new LinkMessage.Inspect(query)));
                Connection.await(alive, timeout);
                if (!waitFor(finding)) {
                    throw new ClusterUnavailableException("the node at " + address + " answers, but no head does");
                }
                return Connection.await(finding, Duration.ZERO);
            }
        });
    }

    private static boolean waitFor(CompletableFuture<?> answer) throws InterruptedException {
        CountDownLatch done = new CountDownLatch(1);
        var _ = answer.whenComplete((_, _) -> done.countDown());
        return done.await(PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
    }
}
