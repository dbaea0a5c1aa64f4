package dev.troupe.internal.session;

import dev.troupe.Cluster;
import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.spi.EventFeed;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** Follows the ledger's events by a question that is answered only when there are new ones. */
public final class EventFollower implements EventFeed {
    /** More than a ledger keeps. A new ledger tells again of those that the autoscaler hands it. */
    private static final int REMEMBERED = 2000;

    private final Session session;
    private final BoundedMap<ClusterEvent, Boolean> told = new BoundedMap<>(REMEMBERED);
    private volatile Query.News question = new Query.News(null, 0);

    public EventFollower(Cluster cluster) {
        session = Session.of(cluster);
    }

    @Override
    public CompletionStage<List<Item>> next() {
        return session.starting(() -> session.pose(new JobRequest.Inquire(question)))
                .thenApply(this::take);
    }

    private synchronized List<Item> take(JobReply reply) {
        session.checkOpen();
        QueryResult.News news = (QueryResult.News) ((JobReply.Informed) reply).finding();
        question = news.next();
        List<Item> items = new ArrayList<>();
        for (ClusterEvent event : news.events()) {
            if (!told.contains(event)) {
                told.put(event, true);
                items.add(new Item(
                        Instant.ofEpochMilli(event.timeMs()), event.kind().word(), event.subject(), event.reason()));
            }
        }
        return items;
    }
}
