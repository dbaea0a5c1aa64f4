package dev.troupe.internal.http;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.stream.KillSwitches;
import org.junit.jupiter.api.Test;

class EventStreamTest {
    @Test
    void answersThatAreNeverSentUseUpNoStreams() {
        EventStream live = new EventStream(null, KillSwitches.shared("test"), _ -> true);
        HttpCall call = new HttpCall(HttpRequest.create(), "", Map.of("of", List.of("status")));

        for (int i = 0; i < 100; i++) {
            assertEquals(200, live.stream(call, null).status().intValue());
        }
    }
}
