package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.ssh.HostResults;
import dev.troupe.internal.autoscaler.ssh.SshEndpoints;
import dev.troupe.internal.autoscaler.ssh.SshTarget;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

/** Nothing here connects to anything. */
class SshHostsTest {
    private static SshHosts seen(String headIp, String caller, String host) {
        SshEndpoints route = new SshEndpoints(InetAddress.ofLiteral(caller), InetAddress.ofLiteral(host));
        return new SshHosts(
                headIp, new HostResults<>(Map.of(SshTarget.of(null, "aa", null), Optional.of(route)), Map.of()));
    }

    private static void assertRefused(String words, Executable call) {
        String message = assertThrows(CommandException.class, call).getMessage();
        assertTrue(message.contains(words), message);
    }

    @Test
    void theHeadStaysOnLoopbackOnlyIfAllHostsAreThere() {
        assertEquals(
                "127.0.0.1",
                seen(null, "127.0.0.1", "127.0.0.2").headAddress(null, null).host());
        assertRefused(
                "loopback, which aa cannot reach",
                () -> seen(null, "203.0.113.1", "203.0.113.2").headAddress("127.0.0.1", null));
    }

    @Test
    void headIpMustBeThisMachine() {
        assertEquals(
                "127.0.0.9",
                seen("127.0.0.9", "127.0.0.1", "127.0.0.2")
                        .headAddress(null, null)
                        .host());
        assertRefused(
                "not this machine",
                () -> seen("203.0.113.1", "127.0.0.1", "127.0.0.2").headAddress(null, null));
    }

    @Test
    void aHostfilesUsersAndPortsAreKept(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("hosts"), "aa:4\nme@bb slots=2\ncc username=you port=2222\naa\n");
        assertEquals(
                List.of("aa", "me@bb", "you@cc:2222"),
                new HostfileNodes(file, null)
                        .settings().hosts().stream().map(SshTarget::toString).toList());

        Files.writeString(file, "aa port=none\n");
        assertRefused("the port of aa is 'none'", () -> new HostfileNodes(file, null));
    }
}
