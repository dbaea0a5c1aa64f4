package dev.troupe.testkit;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

class FootprintTest {
    private final Footprint before = Footprint.take();

    @Test
    void aThreadIsALeakUntilItEnds() {
        var stop = new Semaphore(0);
        Thread.ofPlatform().name("forgotten").start(stop::acquireUninterruptibly);
        assertLeaks("forgotten");
        stop.release();
        before.assertNothingAdded(Footprint.PATIENCE);
    }

    @Test
    void aChildProcessIsALeakUntilItEnds() throws IOException {
        Process child = new ProcessBuilder("cat").start();
        assertLeaks("process " + child.pid());
        child.destroy();
        before.assertNothingAdded(Footprint.PATIENCE);
    }

    @Test
    void aTemporaryFileOfThisProcessIsALeakUntilItIsDeleted() throws IOException {
        Path file =
                Files.createTempFile("troupe-node-" + ProcessHandle.current().pid() + "-", "");
        assertLeaks("file " + file);
        Files.delete(file);
        before.assertNothingAdded(Footprint.PATIENCE);
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aDescriptorAndAMappingAreLeaksUntilTheyAreClosed(@TempDir Path folder) throws IOException {
        Path file = Files.createFile(folder.toRealPath().resolve("troupe-arena-1"));
        try (Arena arena = Arena.ofConfined()) {
            try (var channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
                channel.map(FileChannel.MapMode.READ_WRITE, 0, 1, arena).fill((byte) 1);
                assertLeaks("descriptor of " + file);
            }
            assertLeaks("shared memory " + file);
        }
        before.assertNothingAdded(Footprint.PATIENCE);
    }

    private void assertLeaks(String thing) {
        String report = assertThrows(AssertionError.class, () -> before.assertNothingAdded(Duration.ZERO))
                .getMessage();
        assertTrue(report.contains(thing), report);
    }
}
