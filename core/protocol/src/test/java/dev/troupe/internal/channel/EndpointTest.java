package dev.troupe.internal.channel;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
    private static final NodeId NODE = new NodeId(1);
    private static final LedgerId LEDGER = new LedgerId(5, NODE);

    private final List<Frame> network = new ArrayList<>();
    private final Endpoint ledger = new Endpoint(LEDGER, network::add);
    private final Endpoint node = new Endpoint(NODE, network::add);
    private final List<Message> received = new ArrayList<>();
    private long nowMs;

    @BeforeEach
    void follow() {
        node.follow(LEDGER);
    }

    private Frame send(Message message) {
        ledger.send(NODE, message);
        ledger.flush(nowMs);
        return network.removeLast();
    }

    /** Lets time pass until both ends are idle, with the network doing its worst to each round of frames. */
    private void settle(Consumer<List<Frame>> mischief) {
        for (int round = 0; ledger.busy() || node.busy(); round++) {
            assertTrue(round < 100_000, "the channel never settles");
            nowMs += Core.TICK_MS;
            for (Endpoint end : List.of(ledger, node)) {
                end.tick(nowMs);
                end.flush(nowMs);
            }
            List<Frame> frames = new ArrayList<>(network);
            network.clear();
            mischief.accept(frames);
            frames.forEach(frame -> received.addAll((frame.to().equals(NODE) ? node : ledger).receive(frame, nowMs)));
        }
    }

    @Test
    void aLostFrameIsSentAgain() {
        send(new ToNode.Survey(1, true));

        settle(_ -> {});

        assertEquals(List.of(new ToNode.Survey(1, true)), received);
    }

    @Test
    void aRepeatedFrameIsDeliveredOnce() {
        Frame frame = send(new ToNode.Survey(1, true));

        assertEquals(frame.messages(), node.receive(frame, 0));
        assertEquals(List.of(), node.receive(frame, 0));
    }

    @Test
    void aFrameThatOvertakesWaitsForItsTurn() {
        Frame first = send(new ToNode.Survey(1, true));
        Frame second = send(new ToNode.Survey(2, true));

        assertEquals(List.of(), node.receive(second, 0));
        assertEquals(List.of(new ToNode.Survey(1, true), new ToNode.Survey(2, true)), node.receive(first, 0));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5})
    void messagesArriveOnceAndInOrderThroughLossRepeatsAndReordering(int seed) {
        Random random = new Random(seed);
        List<Message> sent = IntStream.range(0, 3 * Channel.WINDOW_FRAMES)
                .<Message>mapToObj(ticket -> new ToNode.Survey(ticket, true))
                .toList();
        for (Message message : sent) {
            ledger.send(NODE, message);
            ledger.flush(nowMs);
        }
        assertEquals(Channel.WINDOW_FRAMES, network.size());

        settle(frames -> {
            frames.addAll(List.copyOf(frames));
            frames.removeIf(_ -> random.nextInt(3) > 0);
            Collections.shuffle(frames, random);
        });

        assertEquals(sent, received);
    }

    @Test
    void aMessageLargerThanTheWindowTravelsInPiecesAndKeepsItsPlace() {
        byte[] bytes = new byte[Channel.WINDOW_BYTES + 12_345];
        new Random(1).nextBytes(bytes);
        ledger.send(NODE, new StoreMessage.Data(1, bytes));
        ledger.send(NODE, new ToNode.Hello());

        settle(frames -> {
            frames.forEach(frame -> assertTrue(frame.weight() <= 2 * Channel.FRAME_BYTES));
            Collections.reverse(frames);
        });

        assertArrayEquals(bytes, ((StoreMessage.Data) received.getFirst()).bytes());
        assertEquals(List.of(new ToNode.Hello()), received.subList(1, received.size()));
    }

    @Test
    void theFramesOfAnOlderLedgerAreDropped() {
        Frame late = send(new ToNode.Hello());

        assertTrue(node.follow(new LedgerId(6, new NodeId(2))));
        assertFalse(node.follow(LEDGER));
        assertEquals(List.of(), node.receive(late, 0));
    }

    @Test
    void nothingIsSentToAPeerThatIsGone() {
        send(new ToNode.Hello());
        ledger.forget(NODE);
        ledger.send(NODE, new ToNode.Hello());

        settle(frames -> assertEquals(List.of(), frames));
    }

    @Test
    void aLateFrameDoesNotBringAnOldRouteBack() {
        JobId job = new JobId(9);
        DriverRoute latest = new DriverRoute(new NodeId(3), 2);
        node.route(job, latest);
        node.receive(new Frame(job, NODE, new DriverRoute(NODE, 1), 0, 0, List.of()), 0);
        node.send(job, new ToJob.Pressed());
        node.flush(0);

        assertEquals(latest, network.getLast().route());
    }
}
