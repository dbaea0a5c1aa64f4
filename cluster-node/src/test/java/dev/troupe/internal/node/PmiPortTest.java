package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PmiPortTest {
    private static final String GREETING = "cmd=initack pmiid=42\n";

    private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    private final PmiPort port =
            new PmiPort(42, chunk -> heard.add(new String(chunk, UTF_8)), (_, _) -> Optional.of("has no library"));
    private final List<Socket> sockets = new ArrayList<>();

    PmiPortTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        port.close();
        for (Socket socket : sockets) {
            socket.close();
        }
    }

    private Socket say(String text) throws IOException {
        String[] address = port.address().split(":", 2);
        assertTrue(InetAddress.getAllByName(address[0])[0].isLoopbackAddress());
        Socket socket = new Socket(address[0], Integer.parseInt(address[1]));
        sockets.add(socket);
        socket.getOutputStream().write(text.getBytes(UTF_8));
        return socket;
    }

    @Test
    void strangersGetNothingAndSilentOnesDoNotKeepTheRankWaiting() throws Exception {
        assertEquals(-1, say("cmd=initack pmiid=421\n").getInputStream().read());
        List<Socket> silent = new ArrayList<>();
        for (int i = 0; i < 2 * PmiPort.MOST_CALLERS; i++) {
            silent.add(say(""));
        }
        port.send("early\n");

        Socket rank = say(GREETING);
        assertEquals(GREETING, heard.take());
        silent.add(say(""));
        port.send("yours\n");

        assertEquals("yours\n", new String(rank.getInputStream().readNBytes(6), UTF_8));
        assertEquals(-1, silent.getFirst().getInputStream().read());
        port.close();
        for (Socket stranger : silent.subList(0, 2 * PmiPort.MOST_CALLERS)) {
            assertEquals(-1, stranger.getInputStream().read());
        }
        assertEquals(List.of(), List.copyOf(heard));
    }

    @Test
    void aRanksProgramsAreServedInTurnUntilThePortIsClosed() throws Exception {
        for (int i = 0; i < 2 * PmiPort.MOST_CALLERS; i++) {
            say(GREETING).close();
            assertEquals(GREETING, heard.take());
        }
        port.close();

        assertThrows(ConnectException.class, () -> say(GREETING));
    }
}
