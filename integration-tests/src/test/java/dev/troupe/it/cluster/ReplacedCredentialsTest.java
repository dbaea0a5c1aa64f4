package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.Ref;
import dev.troupe.TaskContext;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ReplacedCredentialsTest {
    @RegisterExtension
    final TestCluster nodes = TestCluster.of(NodeConfig.head("head").cpus(0), NodeConfig.node("near"));

    @Test
    void aReplacementThatWasCutOffIsFinishedUnderAJobAndTheOldOnesAreRefused(@TempDir Path folder) throws Exception {
        Path shared = nodes.home().resolve(CredentialsFile.NAME);
        Path old = Files.copy(shared, folder.resolve("old.pem"));
        Path far = Files.copy(shared, folder.resolve("far.pem"));
        nodes.add(NodeConfig.node("far").ownHome().env(CredentialsFile.VARIABLE, far.toString()));
        Shell shell = new Shell(folder, nodes);
        try (Cluster cluster =
                nodes.connect(options -> options.credentials(shared).classPath(Path.of("target/test-classes")))) {
            ActorHandle<AtomicInteger> counter = cluster.actor().onNode("far").spawn(AtomicInteger::new);
            assertEquals(1, counter.call(AtomicInteger::incrementAndGet).get());
            Ref<byte[]> large = cluster.task().onNode("far").submit(() -> new byte[4 << 20]);
            Credentials begun = CredentialsFile.read(old).nextStep();
            CredentialsFile.advance(far, begun);

            shell.output("troupe credentials replace");

            String now = Files.readString(shared);
            assertEquals(begun.nextStep().nextStep().export(), now);
            assertEquals(now, Files.readString(far));
            assertEquals(
                    4 << 20,
                    cluster.task()
                            .onNode("near")
                            .submit(bytes -> bytes.length, large)
                            .get());
            assertEquals(
                    2,
                    cluster.task()
                            .onNode("near")
                            .submit(() ->
                                    counter.call(AtomicInteger::incrementAndGet).get())
                            .get());
            nodes.node("far").kill();
            nodes.node("far").restart();
            assertEquals(
                    "far",
                    cluster.task()
                            .onNode("far")
                            .submit(() -> TaskContext.current().nodeName())
                            .get());
        }
        for (String transport : List.of("grpc", "socket")) {
            Shell.Ended refused = shell.run(
                    "TROUPE_CREDENTIALS=old.pem TROUPE_JAVA_OPTS=-Dtroupe.transport=" + transport + " troupe status");
            assertTrue(
                    refused.code() == 1 && refused.err().contains("does not accept these credentials"),
                    refused::toString);
        }
    }
}
