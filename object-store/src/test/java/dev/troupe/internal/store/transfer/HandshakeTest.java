package dev.troupe.internal.store.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HandshakeTest {
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Credentials OURS = CredentialsFile.fresh();
    private static final Credentials THEIRS = CredentialsFile.fresh();

    @TempDir
    Path folder;

    private final List<AutoCloseable> open = new ArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final ByteArrayOutputStream overheard = new ByteArrayOutputStream();
    private TimedConnection asker;
    private TimedConnection holder;

    @AfterEach
    void close() throws Exception {
        threads.shutdownNow();
        threads.close();
        for (AutoCloseable each : open) {
            each.close();
        }
    }

    private List<SocketChannel> pair() throws IOException {
        try (ServerSocketChannel server =
                ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0))) {
            List<SocketChannel> ends = List.of(SocketChannel.open(server.getLocalAddress()), server.accept());
            open.addAll(ends);
            return ends;
        }
    }

    private void connect(boolean throughARelay) throws IOException {
        List<SocketChannel> first = pair();
        List<SocketChannel> second = throughARelay ? pair() : first;
        asker = TimedConnection.of(first.getFirst(), PATIENCE);
        holder = TimedConnection.of(second.getLast(), PATIENCE);
        open.addAll(List.of(asker, holder));
        if (throughARelay) {
            var _ = threads.submit(() -> relay(first.getLast(), second.getFirst()));
            var _ = threads.submit(() -> relay(second.getFirst(), first.getLast()));
        }
    }

    private boolean relay(SocketChannel from, SocketChannel to) throws IOException {
        for (ByteBuffer buffer = ByteBuffer.allocate(8192); from.read(buffer.clear()) >= 0; to.write(buffer.flip())) {
            overheard.write(buffer.array(), 0, buffer.position());
        }
        return true;
    }

    private Future<?> hold(boolean encrypt, Path file) {
        return threads.submit(() -> {
            try (FileChannel content = FileChannel.open(file)) {
                Handshake.asHolder(holder, OURS, encrypt);
                holder.read(1);
                holder.send(content, 0, content.size());
                return true;
            }
        });
    }

    private Path file(String text) throws IOException {
        return Files.writeString(folder.resolve("object"), text);
    }

    @ParameterizedTest
    @CsvSource({"true,true", "true,false", "false,true"})
    void ifEitherEndIsNotOnLoopbackNothingCanBeOverheard(boolean askerEncrypts, boolean holderEncrypts)
            throws Exception {
        String text = "the model's weights ".repeat(60_000);
        connect(true);
        Future<?> held = hold(holderEncrypts, file(text));

        Handshake.asAsker(asker, OURS, askerEncrypts);
        asker.write(ByteBuffer.allocate(1));

        assertEquals(text, UTF_8.decode(asker.read(text.length())).toString());
        assertFalse(overheard.toString(UTF_8).contains("weights"));
        held.get();
    }

    @Test
    void aSignatureIsOfNoUseOnAnotherConnection() throws Exception {
        connect(true);
        var _ = hold(false, file("secret"));

        assertThrows(ProtocolException.class, () -> Handshake.asAsker(asker, OURS, false));
    }

    @Test
    void aHolderTakesNoAskerOfAnotherClusterOnLoopback() throws Exception {
        connect(false);
        Future<?> held = hold(false, file("secret"));

        assertThrows(ProtocolException.class, () -> Handshake.asAsker(asker, THEIRS, false));
        asker.write(ByteBuffer.allocate(Handshake.SIGNATURE_BYTES + 1));

        assertInstanceOf(
                ProtocolException.class,
                assertThrows(ExecutionException.class, held::get).getCause());
    }

    @Test
    void aHolderTakesNoAskerOfAnotherClusterOverTlsThoughThatTrustsIt() throws Exception {
        List<String> ours = List.of(OURS.export().split("(?=-----BEGIN)"));
        List<String> mixed = new ArrayList<>(List.of(THEIRS.export().split("(?=-----BEGIN)")));
        mixed.set(2, ours.get(2));
        connect(false);
        Future<?> held = hold(true, file("secret"));

        Handshake.asAsker(asker, Credentials.parse(String.join("", mixed), "a mix"), false);

        assertInstanceOf(
                SSLException.class,
                assertThrows(ExecutionException.class, held::get).getCause());
    }
}
