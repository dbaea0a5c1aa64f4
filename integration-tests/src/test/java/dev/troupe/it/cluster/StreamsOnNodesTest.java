package dev.troupe.it.cluster;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.ActorHandle;
import dev.troupe.Cluster;
import dev.troupe.RefStream;
import dev.troupe.testkit.NodeConfig;
import dev.troupe.testkit.TestCluster;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class StreamsOnNodesTest {
    private static final int BLOCK = 4 << 20;

    @RegisterExtension
    static final TestCluster nodes = TestCluster.of(
            NodeConfig.head("head").cpus(0).storeBytes(256 << 20),
            NodeConfig.node("a").storeBytes(256 << 20),
            NodeConfig.node("b").storeBytes(256 << 20));

    @TempDir
    Path folder;

    /** Each block begins with its number. */
    private static RefStream<byte[]> blocks(Cluster cluster, int count) {
        return cluster.submitStream(out -> {
            for (int i = 0; i < count; i++) {
                out.emit(ByteBuffer.allocate(BLOCK).putInt(i).array());
            }
        });
    }

    @Test
    void tenGigabytesPassThroughSmallStoresToASlowReaderWithNoSpilling() {
        int read = 0;
        for (byte[] block : blocks(nodes.connect(), 2400)) {
            assertEquals(read++, ByteBuffer.wrap(block).getInt());
            // This is what makes the reader slow.
            LockSupport.parkNanos(Duration.ofMillis(read == 1 ? 1500 : 1).toNanos());
            if (read % 10 == 1) {
                Stream.of("head", "a", "b")
                        .forEach(
                                name -> assertEquals(List.of(), nodes.node(name).spillFiles()));
            }
        }
        assertEquals(2400, read);
    }

    @Test
    void valuesThatDieWithTheirNodeAreEmittedAgain() {
        int read = 0;
        for (byte[] block : blocks(nodes.connect(), 40)) {
            assertEquals(read++, ByteBuffer.wrap(block).getInt());
            if (read == 5) {
                nodes.node(Jobs.store(nodes, "a").blobs().isEmpty() ? "b" : "a").kill();
            }
        }
        assertEquals(40, read);
    }

    @Test
    void theScoringExampleReadsFilesAsSpreadsheetsSaveThem() throws Exception {
        Path orders = Files.createDirectory(folder.resolve("orders"));
        Files.writeString(orders.resolve("a.csv"), "\uFEFFid,amount,items\r\n0, 300 ,0\r\n\r\n");
        Files.write(
                orders.resolve("b.csv"),
                Stream.concat(
                                Stream.of("items,id,amount"),
                                IntStream.range(1, 5000).mapToObj(id -> "0," + id + ",300"))
                        .toList());
        Shell shell = new Shell(folder, nodes);
        String run = "'" + Program.CHECKOUT.resolve("examples/score-csv/run") + "' orders scores.csv";
        shell.output(run);
        assertEquals(
                Stream.concat(Stream.of("id,risk"), IntStream.range(0, 5000).mapToObj(id -> id + ",0.5"))
                        .toList(),
                shell.read("scores.csv").lines().toList());

        Files.writeString(orders.resolve("c.csv"), "id,amount,items\n1,much,2\n");
        Shell.Ended refused = shell.run(run);
        assertTrue(refused.code() == 1 && refused.err().contains("c.csv, row 1"), refused::toString);
    }

    @Test
    void aProfileHasTheRunningMethod() throws Exception {
        Signalled spinning = new Signalled(folder.resolve("spinning"));
        ActorHandle<Signalled> actor = nodes.connect().actor().named("spinner").spawn(() -> spinning);
        actor.run(Signalled::spin);
        TestCluster.await("it spins", () -> Files.exists(spinning.file));
        new Shell(folder, nodes).output("troupe profile spinner --seconds 1 > spinner.jfr");
        actor.kill();
        assertTrue(RecordingFile.readAllEvents(folder.resolve("spinner.jfr")).stream()
                .flatMap(event -> Stream.ofNullable(event.getStackTrace()))
                .flatMap(stack -> stack.getFrames().stream())
                .anyMatch(frame -> frame.getMethod().getName().equals("spin")));
    }

    record Signalled(Path file) {
        void spin() throws IOException {
            Files.createFile(file);
            for (BigInteger number = BigInteger.TEN; !Thread.interrupted(); ) {
                number = number.nextProbablePrime();
            }
        }
    }
}
