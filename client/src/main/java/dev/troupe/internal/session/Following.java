package dev.troupe.internal.session;

import dev.troupe.Cluster;
import dev.troupe.internal.channel.Recent;
import dev.troupe.internal.spi.EventFeed;
import dev.troupe.internal.wire.Event;
import dev.troupe.internal.wire.Finding;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.Question;
import dev.troupe.internal.wire.Reply;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletionStage;

/** Follows the ledger's events by a question that is answered only when there are new ones. */
public final class Following implements EventFeed {
    /** More than a ledger keeps. A new ledger tells again of those that the autoscaler hands it. */
    private static final int REMEMBERED = 2000;

    private final Session session;
    private final Recent<Event, Boolean> told = new Recent<>(REMEMBERED);
    private volatile Query.News question = new Query.News(null, 0);

    public Following(Cluster cluster) {
        session = ((SessionCluster) cluster).session;
    }

    @Override
    public CompletionStage<List<Item>> next() {
        return session.starting(() -> session.pose(new Question.Inquire(question)))
                .thenApply(this::take);
    }

    private synchronized List<Item> take(Reply reply) {
        session.checkOpen();
        Finding.News news = (Finding.News) ((Reply.Informed) reply).finding();
        question = news.next();
        List<Item> items = new ArrayList<>();
        for (Event event : news.events()) {
            if (!told.contains(event)) {
                told.put(event, true);
                items.add(new Item(
                        Instant.ofEpochMilli(event.timeMs()), event.kind().word(), event.subject(), event.reason()));
            }
        }
        return items;
    }
}
