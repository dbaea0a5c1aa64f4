package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.link.SocketLink;
import dev.troupe.internal.wire.Message;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SocketServerTest {
    @Test
    void aLinkBeyondTheLimitIsToldSoAndOneThatClosesMakesRoom(@TempDir Path folder) throws Exception {
        byte[] token = new byte[Credentials.TOKEN_BYTES];
        BlockingQueue<Link> accepted = new LinkedBlockingQueue<>();
        try (SocketServer server = new SocketServer(folder, shown -> Arrays.equals(token, shown), 1)) {
            server.serve(accepted::add);
            try (Link _ = SocketLink.connect(server.path, token, "");
                    Link _ = accepted.take();
                    Link refused = SocketLink.connect(server.path, token, "")) {
                String reason = endOf(refused).get();
                assertTrue(reason.contains("limit of 1 links"), reason);
            }
            try (Link _ = SocketLink.connect(server.path, token, "")) {
                accepted.take().close();
            }
        }
    }

    private static CompletableFuture<String> endOf(Link link) {
        CompletableFuture<String> end = new CompletableFuture<>();
        link.listen(new Link.Listener() {
            @Override
            public void received(List<Message> messages) {}

            @Override
            public void closed(String reason) {
                end.complete(reason);
            }
        });
        return end;
    }
}
