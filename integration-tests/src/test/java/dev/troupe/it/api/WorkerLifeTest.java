package dev.troupe.it.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandFailedException;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskTimeoutException;
import dev.troupe.WorkerLostException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class WorkerLifeTest {
    @TempDir
    Path folder;

    private static long pid() {
        return ProcessHandle.current().pid();
    }

    private static void atExit(Runnable hook) {
        Runtime.getRuntime().addShutdownHook(new Thread(hook));
    }

    @Test
    void hooksDeleteOnExitAndRecordingsAreDoneWhenCloseReturns() throws IOException {
        Signal hooked = Signal.in(folder);
        Path unpacked = Files.createFile(folder.resolve("library"));
        Path recording = folder.resolve("worker.jfr");
        try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
            cluster.task()
                    .jvmOptions("-XX:StartFlightRecording:filename=" + recording)
                    .run(() -> {
                        unpacked.toFile().deleteOnExit();
                        atExit(hooked::raise);
                    })
                    .get();
        }

        assertEquals(1, hooked.count());
        assertFalse(Files.exists(unpacked));
        assertTrue(Files.size(recording) > 0);
    }

    @Test
    void aHookThatNeverEndsLeavesNothingAfterClose() {
        long worker;
        long child;
        try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
            worker = cluster.submit(() -> pid()).get();
            child = cluster.submit(() -> {
                        atExit(() -> {
                            while (true) {
                                LockSupport.park();
                            }
                        });
                        return new ProcessBuilder("sleep", "600").start().pid();
                    })
                    .get();
        }

        assertFalse(ProcessHandle.of(worker).isPresent());
        Eventually.hasExited(child);
    }

    @Test
    void anIdleJvmHasExitedInOrderBeforeOtherWorkGetsItsGpu() {
        Signal hooked = Signal.in(folder);
        try (Cluster cluster = Cluster.local(Resources.cpus(2).with("GPU", 1))) {
            long first = cluster.task()
                    .gpus(1)
                    .submit(() -> {
                        atExit(hooked::raise);
                        return pid();
                    })
                    .get();

            assertFalse(cluster.task()
                    .gpus(0.5)
                    .submit(() -> ProcessHandle.of(first).isPresent())
                    .get());
            assertEquals(1, hooked.count());
        }
    }

    @Test
    void aFloodFromAChildProcessArrivesWhole() {
        int lines = 400_000;
        PrintStream out = System.out;
        ByteArrayOutputStream seen = new ByteArrayOutputStream();
        System.setOut(new PrintStream(seen, true, StandardCharsets.UTF_8));
        try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
            cluster.submit(() -> new ProcessBuilder("seq", Integer.toString(lines))
                            .inheritIO()
                            .start()
                            .waitFor())
                    .get();
            Eventually.holds(
                    "the last line is printed",
                    () -> seen.toString(StandardCharsets.UTF_8).contains("] " + lines + "\n"));
        } finally {
            System.setOut(out);
        }

        assertEquals(
                lines,
                seen.toString(StandardCharsets.UTF_8)
                        .lines()
                        .filter(line -> line.matches("\\[.*] \\d+"))
                        .count());
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aFrozenWorkerIsReplacedAndOneThatWaitsForItsDebuggerIsNot() throws Exception {
        try (Cluster cluster = Cluster.local(Resources.cpus(2))) {
            long frozen = cluster.submit(() -> pid()).get();
            Ref<Integer> debugged = cluster.task()
                    .retries(0)
                    .jvmOptions("-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,quiet=y,address=127.0.0.1:0")
                    .submit(() -> 1);
            Eventually.holds("the JVM waits for its debugger", () -> debuggee().isPresent());
            assertEquals(
                    0,
                    new ProcessBuilder("/bin/sh", "-c", "kill -STOP " + frozen)
                            .start()
                            .waitFor());

            assertTrue(cluster.submit(() -> pid()).get(Eventually.PATIENCE) != frozen);

            assertFalse(debugged.isDone());
            assertTrue(debuggee().isPresent());
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aTaskThatIsSentToAFrozenWorkerFailsWithItsTimeout() throws Exception {
        try (Cluster cluster = Cluster.local(Resources.cpus(1))) {
            long frozen = cluster.submit(() -> pid()).get();
            assertEquals(
                    0,
                    new ProcessBuilder("/bin/sh", "-c", "kill -STOP " + frozen)
                            .start()
                            .waitFor());

            Ref<Integer> task = cluster.task().timeout(Duration.ofSeconds(1)).submit(() -> 1);

            assertThrows(TaskTimeoutException.class, task::get);
            assertTrue(cluster.submit(() -> pid()).get() != frozen);
        }
    }

    private static Optional<ProcessHandle> debuggee() {
        return ProcessHandle.current()
                .children()
                .filter(child -> child.info().commandLine().orElse("").contains("jdwp"))
                .findFirst();
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void theWorkerWhoseChildHoldsMostIsEndedWhenMemoryIsShort() throws Exception {
        memoryLeft(3000);
        Signal holding = Signal.in(folder);
        System.setProperty("troupe.proc", folder.toString());
        try (Cluster cluster = Cluster.local(Resources.cpus(2))) {
            long bystander = cluster.submit(() -> pid()).get();
            Ref<Integer> hog = cluster.task().isolated().retries(0).submit(() -> {
                // It must keep all of a line until it has seen the end.
                Process sort = new ProcessBuilder("sort").start();
                byte[] block = new byte[1 << 20];
                for (int i = 0; i < 250; i++) {
                    sort.getOutputStream().write(block);
                }
                holding.raise();
                return sort.waitFor();
            });
            holding.await();

            memoryLeft(100);

            String message = assertThrows(WorkerLostException.class, hog::get).getMessage();
            assertTrue(message.contains("running out of memory: its machine had 100 of 4000 MiB left"), message);
            assertEquals(bystander, cluster.submit(() -> pid()).get());
        } finally {
            System.clearProperty("troupe.proc");
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aCommandThatUsesUpTheMemoryIsRetriedAndFailsAloneAndItsWorkerGoesOn() throws Exception {
        memoryLeft(3000);
        Path starts = folder.resolve("starts");
        System.setProperty("troupe.proc", folder.toString());
        try (Cluster cluster = Cluster.local(Resources.cpus(2))) {
            Signal release = Signal.in(folder);
            Ref<Long> neighbour = cluster.task().retries(0).submit(() -> {
                release.await();
                return pid();
            });
            long worker = cluster.submit(() -> pid()).get();
            // The shell reports the shortage itself, once sort holds its endless line.
            String hog = "echo >> $0/starts; cp $0/ample $0/next; mv $0/next $0/meminfo;"
                    + " (head -c 300M /dev/zero; cp $0/short $0/next; mv $0/next $0/meminfo; sleep 600) | sort > /dev/null";
            Files.copy(folder.resolve("meminfo"), folder.resolve("ample"));
            Files.writeString(folder.resolve("short"), "MemTotal: 4096000 kB\nMemAvailable: 102400 kB\n");

            var command = cluster.task().retries(1).command(Command.of("sh", "-c", hog, folder.toString()));

            CommandFailedException failure = assertThrows(CommandFailedException.class, command::get);
            assertTrue(
                    failure.getMessage()
                            .contains(
                                    "running out of memory: its machine had 100 of 4000 MiB left, and the command held"),
                    failure.getMessage());
            assertEquals(137, failure.exitCode());
            assertEquals(2, Files.readAllLines(starts).size());
            release.raise();
            assertEquals(worker, neighbour.get());
        } finally {
            System.clearProperty("troupe.proc");
        }
    }

    private void memoryLeft(long mib) throws IOException {
        Files.move(
                Files.writeString(
                        folder.resolve("draft"), "MemTotal: 4096000 kB\nMemAvailable: " + mib * 1024 + " kB\n"),
                folder.resolve("meminfo"),
                StandardCopyOption.ATOMIC_MOVE);
    }
}
