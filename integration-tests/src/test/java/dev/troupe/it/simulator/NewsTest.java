package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NewsTest {
    private final Stage stage = new Stage(1, 2, 1);
    private final List<ClusterEvent> heard = new ArrayList<>();
    private int answers;

    private void follow(Query.News question) {
        stage.driver().ask(new JobRequest.Inquire(question), reply -> {
            QueryResult.News news = (QueryResult.News) ((JobReply.Informed) reply).finding();
            answers++;
            heard.addAll(news.events());
            follow(news.next());
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFollowerHearsNothingWhileNothingHappensAndThenEachEventOnce(boolean headChanges) {
        follow(new Query.News(null, 0));
        stage.runUntil("the joins are heard of", () -> heard.size() == 3);
        int before = answers;
        if (headChanges) {
            stage.world.membership.restartLedger();
        }
        stage.runFor(20_000);
        assertEquals(before, answers);

        stage.world.departures.drain(stage.head, stage.nodes.getFirst(), 30_000);
        stage.runUntil("the drain is heard of", () -> heard.getLast().kind() == ClusterEvent.Kind.DRAINED);

        assertEquals(
                List.of("joined", "joined", "joined", "drain", "drained"),
                heard.stream().map(event -> event.kind().word()).toList());
    }
}
