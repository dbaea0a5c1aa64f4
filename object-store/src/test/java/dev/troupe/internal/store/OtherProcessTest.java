package dev.troupe.internal.store;

import static dev.troupe.internal.store.Rig.MIB;
import static dev.troupe.internal.store.Rig.blob;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.blob.BlobClient;
import dev.troupe.internal.blob.View;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.StoreMessage;
import dev.troupe.internal.wire.Wire;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A reader in a JVM of its own, started with no flags. Its link is its standard streams, a message on each line. */
class OtherProcessTest {
    private static final long CLIENT = 1000;
    private static final String CHECKED = "the bytes are right";

    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void pagesOfAProcessWithoutALinkAreKeptUntilItDies() throws Exception {
        Rig.Node node = rig.node(MIB, 8 * MIB);
        Client local = node.client(true);
        local.write(1, MIB);
        Process reader = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        System.getProperty("java.class.path"),
                        Reader.class.getName())
                .redirectErrorStream(true)
                .start();
        BufferedReader output = rig.own(reader.inputReader(UTF_8));
        PrintStream input = rig.own(new PrintStream(reader.getOutputStream(), true, UTF_8));
        rig.own(reader::destroyForcibly);
        node.store.attach(CLIENT, new Lines(input));
        node.store.receive(CLIENT, decode(output.readLine()));
        assertEquals(CHECKED, output.readLine());

        node.store.detach(CLIENT);
        node.store.free(List.of(blob(1)));
        local.write(2, MIB);
        input.println();

        assertEquals(CHECKED, output.readLine());
        reader.destroyForcibly().waitFor();
        node.store.free(List.of(blob(2)));
        node.awaitEmpty();
    }

    private static Message decode(String line) {
        byte[] bytes = Base64.getDecoder().decode(line);
        return Wire.decode(bytes, 0, bytes.length).getFirst();
    }

    private record Lines(PrintStream out) implements Link {
        @Override
        public void listen(Listener listener) {
            throw new AssertionError("the link's owner listens, not the store");
        }

        @Override
        public void send(List<? extends Message> messages) {
            messages.forEach(message -> out.println(Base64.getEncoder().encodeToString(Wire.encode(List.of(message)))));
        }

        @Override
        public void close() {
            out.close();
        }
    }

    static final class Reader {
        public static void main(String[] arguments) throws Exception {
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            BlobClient blobs = new BlobClient(new Lines(System.out), true);
            CompletableFuture<Void> granted = CompletableFuture.runAsync(() -> blobs.receive(
                    (StoreMessage) decode(input.lines().findFirst().orElseThrow())));
            MemorySegment retained;
            try (View view = blobs.open(blob(1), MIB, List.of(), Rig.PATIENCE)) {
                retained = view.retain();
            }
            granted.join();
            blobs.close();
            do {
                Rig.assertBytes(1, MIB, retained);
                System.out.println(CHECKED);
            } while (input.readLine() != null);
        }
    }
}
