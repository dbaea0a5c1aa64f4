package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.store.NodeStore;
import dev.troupe.internal.store.StoreSettings;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Wire;
import dev.troupe.internal.wire.WorkerId;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.pekko.actor.testkit.typed.javadsl.ActorTestKit;
import org.apache.pekko.actor.testkit.typed.javadsl.TestProbe;
import org.apache.pekko.actor.typed.ActorRef;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeSupervisionTest {
    private static final NodeId SELF = new NodeId(1);
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    /** An actor fails on a message of the wrong type. */
    private static final Object NONSENSE = "nonsense";

    private final ActorTestKit kit = ActorTestKit.create();
    private final TestProbe<String> endings = kit.createTestProbe();

    @TempDir
    Path folder;

    @AfterEach
    void stop() {
        kit.shutdownTestKit();
    }

    @Test
    void aNodeActorThatFailsEndsItsNode() throws IOException {
        try (NodeStore store = store()) {
            ActorRef<NodeActor.Input> node = node(store);

            node.tell((_, _) -> {
                throw new IllegalStateException("asked to fail");
            });

            endings.expectMessage(PATIENCE, "its Node actor stopped");
            endings.expectTerminated(node, PATIENCE);
        }
    }

    @Test
    void aStoreThatFailsEndsItsNode() throws Exception {
        try (NodeStore store = store()) {
            ActorRef<NodeActor.Input> node = node(store);
            store.report().toCompletableFuture().get();

            kit.system()
                    .classicSystem()
                    .actorSelection(node.path().child("store"))
                    .tell(NONSENSE, org.apache.pekko.actor.ActorRef.noSender());

            endings.expectMessage(PATIENCE, "its store stopped");
            endings.expectTerminated(node, PATIENCE);
        }
    }

    @Test
    void aWorkerActorThatFailsKillsItsJvm() throws Exception {
        Path socket = folder.resolve("s");
        try (var server =
                        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket));
                WorkerSupervisor supervisor = new WorkerSupervisor(
                        socket, folder, Wire.encode(List.of(new LinkMessage.WorkerSetup(new byte[1], "", "", ""))))) {
            WorkerProcess process = supervisor.add(new WorkerId(1));
            TestProbe<NodeActor.Input> node = kit.createTestProbe();
            ActorRef<WorkerActor.Command> worker =
                    kit.spawn(WorkerActor.behavior(process, JvmProfile.SHARED, supervisor, node.ref()));
            try (var _ = server.accept()) {
                worker.<Object>unsafeUpcast().tell(NONSENSE);

                node.expectTerminated(worker, PATIENCE);
                assertEquals("was killed by signal 9", process.ended.get().how());
                assertFalse(process.handle().orElseThrow().isAlive());
            }
        }
    }

    @Test
    void aWorkerWhoseCommandCannotBeMadeEndsWithTheCause() {
        try (WorkerSupervisor supervisor = new WorkerSupervisor(folder.resolve("s"), folder, new byte[1])) {
            TestProbe<NodeActor.Input> node = kit.createTestProbe();

            kit.spawn(WorkerActor.behavior(
                    supervisor.add(new WorkerId(1)), JvmProfile.SHARED.withEnv("A", "\0"), supervisor, node.ref()));

            String how = node.expectMessageClass(NodeActor.WorkerEnded.class, PATIENCE)
                    .exit()
                    .how();
            assertTrue(how.startsWith("could not be started: "), how);
            node.awaitAssert(PATIENCE, () -> {
                assertEquals(List.of(), supervisor.jvms());
                return null;
            });
        }
    }

    /** With no ledger and no job, it needs no part but its store. */
    private ActorRef<NodeActor.Input> node(NodeStore store) {
        NodeSpec spec = new NodeSpec(SELF, "n", "", 0, false, Amounts.NONE, Map.of(), List.of(), null);
        return kit.spawn(NodeActor.behavior(new NodeActor.Parts(
                spec, null, store, null, null, null, null, _ -> {}, () -> {}, () -> {}, endings.ref()::tell)));
    }

    private NodeStore store() throws IOException {
        return NodeStore.open(
                new StoreSettings(
                        SELF, folder, 1 << 20, 0, 0, null, CredentialsFile.fresh(), folder.resolve("code"), PATIENCE),
                new NodeStore.Listener() {
                    @Override
                    public void copied(BlobId blob) {}

                    @Override
                    public void dropped(BlobId blob) {}

                    @Override
                    public void pressed(List<JobId> jobs) {}
                });
    }
}
