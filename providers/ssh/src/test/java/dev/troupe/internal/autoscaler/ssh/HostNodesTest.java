package dev.troupe.internal.autoscaler.ssh;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.ProcessRecord;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HostNodesTest {
    private static final Credentials CREDENTIALS = CredentialsFile.fresh();
    private static final String LIVES = "echo ready here; exec sleep 600";

    @TempDir
    Path root;

    private static void start(HostNodes nodes, String id, String script) throws Exception {
        nodes.start(id, List.of("sh", "-c", script), InetAddress.getLoopbackAddress(), 0, CREDENTIALS);
    }

    @Test
    void aHostRunsOneNodeAndAStartThatComesAfterItsStopDoesNothing() throws Exception {
        HostNodes nodes = new HostNodes(root, "code", "mark");
        nodes.stop("late");
        start(nodes, "late", LIVES);
        try {
            start(nodes, "one", LIVES);
            start(nodes, "one", LIVES);
            nodes.awaitReady("one");
            assertThrows(HostRefusedException.class, () -> start(nodes, "two", LIVES));
            assertEquals(Set.of("one"), nodes.running());
            assertEquals(Set.of(), new HostNodes(root, "code", "neighbour").running());
        } finally {
            nodes.stop("one");
        }
        assertEquals(Set.of(), nodes.running());
    }

    @Test
    void aNodeThatEndsShowsItsLogAndLeavesNoCredentials() throws Exception {
        HostNodes nodes = new HostNodes(root, "code", "mark");
        start(nodes, "one", "echo the disk is full");

        String message = assertThrows(HostRefusedException.class, () -> nodes.awaitReady("one"))
                .getMessage();
        assertTrue(message.endsWith("the disk is full"), message);
        assertEquals(Set.of(), nodes.running());
        assertFalse(Files.exists(root.resolve("nodes/mark.one/credentials.pem")));
    }

    @Test
    void aProcessThatHasTakenOverTheIdIsLeftAlone() throws Exception {
        Process stranger = new ProcessBuilder("sleep", "600").start();
        try {
            Path folder = Files.createDirectories(root.resolve("nodes/mark.one"));
            new BackgroundNode(folder, new ProcessRecord(stranger.pid(), "earlier"), 7400).write();
            new HostNodes(root, "code", "mark").stop("one");
            assertTrue(stranger.isAlive());
        } finally {
            stranger.destroyForcibly().waitFor();
        }
    }

    @Test
    void oldJarsGoUnlessANodeOfAnyHostUsesThem() throws Exception {
        for (int i = 1; i <= 5; i++) {
            Files.setLastModifiedTime(
                    Files.createDirectories(root.resolve("code/" + i)), FileTime.fromMillis(i * 1000L));
        }
        Files.writeString(
                Files.createDirectories(root.resolve("nodes/neighbour.one")).resolve("code"), "1");
        HostNodes nodes = new HostNodes(root, "5", "mark");
        start(nodes, "one", LIVES);
        nodes.stop("one");

        assertEquals(
                Set.of("1", "3", "4", "5"), Set.of(root.resolve("code").toFile().list()));
    }

    @Test
    void anotherMachineDoesNotLookForTheHeadOnItsOwnLoopback() {
        String message = assertThrows(
                        HostRefusedException.class,
                        () -> HostAgent.addressTowards(
                                "127.0.0.1:0", SshEndpoints.parse("203.0.113.1 50000 203.0.113.2 22")))
                .getMessage();
        assertTrue(message.contains("which is loopback"), message);
    }
}
