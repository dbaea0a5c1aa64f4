package dev.troupe.it.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.testkit.LeakCheck;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** parsl#3029 and parsl#3761. */
@ExtendWith(LeakCheck.class)
class LifecycleTest {
    @TempDir
    Path folder;

    @Test
    @Tag("slow")
    void fiftyClustersLeaveNothingBehind() {
        for (int i = 0; i < 50; i++) {
            try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
                assertEquals(200_000, cluster.put(new byte[200_000]).get().length);
                // A worker costs more than all the rest, so only some rounds start one.
                if (i % 10 == 0) {
                    assertEquals(1, cluster.submit(() -> 1).get());
                }
            }
        }
    }

    @Test
    void aStartThatFailsHalfWayLeavesNothingBehind() {
        System.setProperty("troupe.object-store-memory", "0");
        try {
            String message =
                    assertThrows(IllegalArgumentException.class, Cluster::local).getMessage();
            assertTrue(message.contains("store"), message);
        } finally {
            System.clearProperty("troupe.object-store-memory");
        }
    }

    @Test
    void aClusterWorksWithTwoThousandDescriptorsOpen() throws IOException {
        Path file = Files.createFile(folder.resolve("file"));
        List<FileChannel> open = new ArrayList<>();
        try {
            while (open.size() < 2000) {
                open.add(FileChannel.open(file));
            }
            try (Cluster cluster = Cluster.local()) {
                assertEquals(1, cluster.submit(() -> 1).get());
            }
        } finally {
            for (FileChannel channel : open) {
                channel.close();
            }
        }
    }

    @Test
    void closingEndsRunningWorkAndEveryWait() throws InterruptedException {
        Signal started = Signal.in(folder);
        Signal never = Signal.in(folder);
        Cluster cluster = Cluster.local();
        Ref<Integer> finished = cluster.submit(() -> 1);
        finished.get();
        Ref<Void> running = cluster.run(() -> {
            started.raise();
            never.awaitStubbornly();
        });
        CompletableFuture<Void> waiting = running.toCompletionStage().toCompletableFuture();
        started.await();

        cluster.close();
        cluster.close();
        assertInstanceOf(
                ClusterUnavailableException.class,
                assertThrows(CompletionException.class, waiting::join).getCause());
        assertThrows(ClusterUnavailableException.class, () -> cluster.submit(() -> 2));
        assertEquals(1, finished.get());
    }

    @Test
    @Tag("slow")
    void aProgramWithNoJvmFlagsPrintsOnlyItsOwnOutputAndExitsWithoutClosing() throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process program = new ProcessBuilder(
                        java, "-cp", System.getProperty("java.class.path"), Forgetful.class.getName())
                .redirectErrorStream(true)
                .start();
        try (InputStream output = program.getInputStream()) {
            String printed = new String(output.readAllBytes(), UTF_8);
            assertEquals(0, program.waitFor());
            assertTrue(printed.matches("\\d+\n"), printed);
            Eventually.hasExited(Long.parseLong(printed.strip()));
        } finally {
            program.destroyForcibly();
        }
    }

    static final class Forgetful {
        public static void main(String[] args) {
            Cluster cluster = Cluster.local();
            System.out.println(cluster.submit(_ -> ProcessHandle.current().pid(), cluster.put(new double[100_000]))
                    .get());
        }
    }

    @Test
    @Tag("slow")
    void aLongJobsMemoryStaysFlat() throws IOException, InterruptedException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        Process program = new ProcessBuilder(
                        java,
                        "-Xmx96m",
                        "-XX:+ExitOnOutOfMemoryError",
                        "-cp",
                        System.getProperty("java.class.path"),
                        LongJob.class.getName())
                .redirectErrorStream(true)
                .start();
        try (InputStream output = program.getInputStream()) {
            assertEquals("done\n", new String(output.readAllBytes(), UTF_8));
            assertEquals(0, program.waitFor());
        } finally {
            program.destroyForcibly();
        }
    }

    /** Passes 600 MB of small results through a heap of 96 MB, without ever releasing a ref. */
    static final class LongJob {
        public static void main(String[] args) {
            try (Cluster cluster =
                    Cluster.builder().address("local").jvmOptions("-Xmx96m").open()) {
                for (int round = 0; round < 600; round++) {
                    Ref.getAll(IntStream.range(0, 100)
                            .mapToObj(
                                    _ -> cluster.submit(bytes -> bytes.length, cluster.submit(() -> new byte[10_000])))
                            .toList());
                }
                System.out.println("done");
            }
        }
    }
}
