package dev.troupe.internal.pmix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.troupe.internal.wire.PmixLines;
import java.io.BufferedReader;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The host's connection to one rank's PMI port, over which it speaks to the launcher in {@link PmixLines}. */
final class RankLink implements AutoCloseable {
    /** Takes a line's words, and the text that came before it. */
    interface Listener {
        void heard(RankLink link, Map<String, String> words, String text) throws IOException;
    }

    final int rank;
    private final Socket socket;
    private final BufferedReader input;

    /** Returns once the launcher knows that the rank has begun, so that an exit without its end is a failure. */
    RankLink(int rank, int port, int pmiId) throws IOException {
        this.rank = rank;
        socket = new Socket(Proxy.NO_PROXY);
        socket.connect(new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port));
        socket.setTcpNoDelay(true);
        input = new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1));
        send("initack pmiid=" + pmiId, "");
        var _ = ask("init pmix=1", "response_to_init");
    }

    /** Returns the answer's text. It is only for the time before {@link #listen}, and keeps what else comes for then. */
    String ask(String command, String answer) throws IOException {
        send(command, "");
        for (Line line = read(); line != null; line = read()) {
            if (answer.equals(line.words.get("cmd"))) {
                return line.text;
            }
            early.add(line);
        }
        throw new EOFException("the rank has ended");
    }

    private record Line(Map<String, String> words, String text) {}

    private final List<Line> early = new ArrayList<>();

    private @Nullable Line read() {
        StringBuilder text = new StringBuilder();
        try {
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                Map<String, String> words = PmixLines.wordsOf(line);
                if (!PmixLines.DATA.equals(words.get("cmd"))) {
                    return new Line(words, text.toString());
                }
                text.append(words.get("value"));
            }
        } catch (IOException closed) {
            // As at its end.
        }
        return null;
    }

    void listen(Listener listener) {
        Thread.ofPlatform().daemon().start(() -> {
            try {
                for (Line line : early) {
                    listener.heard(this, line.words, line.text);
                }
                for (Line line = read(); line != null; line = read()) {
                    listener.heard(this, line.words, line.text);
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    synchronized void send(String command, String text) {
        try {
            socket.getOutputStream()
                    .write(String.join("", PmixLines.of(command, text)).getBytes(ISO_8859_1));
        } catch (IOException closed) {
            // The rank has ended, which the launcher hears from its node.
        }
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }
}
