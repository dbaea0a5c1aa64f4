package dev.troupe.internal.autoscaler.provider;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterFile;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.provisioner.RemoteProvider;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Calls a provisioner as a head does, over TLS on loopback. */
class ProviderGuardTest {
    private static final Credentials CREDENTIALS = CredentialsFile.fresh();

    private final Map<String, Launch> instances = new ConcurrentHashMap<>();
    private final CountDownLatch hangs = new CountDownLatch(1);
    private final CountDownLatch over = new CountDownLatch(1);

    @TempDir
    Path folder;

    private Path file;
    private ProvisionerServer server;
    private NodeProvider head;

    private final class Machines implements NodeProvider {
        @Override
        public void launch(Launch launch) throws IOException, InterruptedException {
            if (launch.id().equals("refused")) {
                throw new IOException("over quota");
            } else if (launch.id().equals("hangs")) {
                hangs.countDown();
                over.await();
            }
            instances.put(launch.id(), launch);
        }

        @Override
        public void stop(String id) {
            instances.remove(id);
        }

        @Override
        public Set<String> running() {
            return Set.copyOf(instances.keySet());
        }
    }

    @BeforeEach
    void start() throws IOException {
        file = folder.resolve("cluster.yaml");
        write("a");
        server = new ProvisionerServer(
                new ProviderGuard(() -> ClusterFile.read(file), _ -> new Machines()), CREDENTIALS, "127.0.0.1", 0);
        Thread.startVirtualThread(new FutureTask<>(() -> {
            server.serve();
            return null;
        }));
        head = new RemoteProvider(new Addresses.HostPort("127.0.0.1", server.port()), CREDENTIALS);
    }

    @AfterEach
    void stop() throws IOException {
        over.countDown();
        server.close();
    }

    private void write(String pool) throws IOException {
        Files.writeString(
                file,
                "{max_workers: 1, provider: {type: local}, available_node_types: {größe: {resources: {CPU: 1}, node_config: {pool: "
                        + pool + "}}}}");
    }

    private Launch launch(String id) {
        return ClusterFile.read(file).nodeTypes().get("größe").launch(id, List.of("head:7400"));
    }

    private void assertRefused(String cause, NodeProvider caller, Launch launch) {
        Set<String> before = Set.copyOf(instances.keySet());
        String message =
                assertThrows(IOException.class, () -> caller.launch(launch)).getMessage();
        assertTrue(message.contains(cause), message);
        assertEquals(before, instances.keySet());
    }

    @Test
    void callsAndFailuresArePassedOn() throws Exception {
        head.launch(launch("one"));

        assertEquals(launch("one").arguments(), instances.get("one").arguments());
        assertEquals(Set.of("one"), head.running());
        assertRefused("over quota", head, launch("refused"));
        head.stop("one");
        assertEquals(Set.of(), head.running());
    }

    @Test
    void onlyWhatItsOwnFileHasIsLaunchedAndABadFileChangesNothing() throws Exception {
        Launch changed = launch("one").withNodeConfig(Map.of("pool", "b"));
        assertRefused("does not have the node type", head, changed);
        assertRefused("does not have the node type", head, Launch.of("one", "other", Resources.cpus(1), List.of()));

        write("b");
        head.launch(changed);
        head.stop("one");
        Files.writeString(file, "max_wrokers: 1");
        head.launch(changed);

        assertEquals(Map.of("pool", "b"), instances.get("one").nodeConfig());
    }

    @Test
    void thereAreAtMostTwiceMaxWorkers() throws Exception {
        head.launch(launch("one"));
        head.launch(launch("two"));
        head.launch(launch("two"));

        assertRefused("twice max_workers", head, launch("three"));
        head.stop("one");
        head.launch(launch("three"));
        assertEquals(Set.of("two", "three"), instances.keySet());
    }

    @Test
    void aHeadOfAnotherClusterIsRefused() {
        assertRefused(
                "does not accept these credentials",
                new RemoteProvider(new Addresses.HostPort("127.0.0.1", server.port()), CredentialsFile.fresh()),
                launch("one"));
    }

    @Test
    void aCallThatHangsEndsWhenItIsInterrupted() throws Exception {
        FutureTask<InterruptedException> call =
                new FutureTask<>(() -> assertThrows(InterruptedException.class, () -> head.launch(launch("hangs"))));
        Thread caller = Thread.ofPlatform().start(call);
        hangs.await();

        caller.interrupt();

        assertNotNull(call.get());
    }
}
