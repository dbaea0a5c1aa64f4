package dev.troupe.internal.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NodeFoldersTest {
    @Test
    void aLongFolderHoldsAllButTheSocket(@TempDir Path folder) throws IOException {
        Path deep = Files.createDirectory(folder.resolve("x".repeat(100)));
        List<Path> made;
        try (NodeFolders folders = new NodeFolders(deep)) {
            made = List.of(folders.work(), folders.spill(true), folders.socket());
        }

        assertEquals(
                List.of(deep, deep, Path.of("/tmp")),
                made.stream().map(Path::getParent).toList());
        assertFalse(made.stream().anyMatch(Files::exists));
    }

    @Test
    void nothingIsSpilledToMemoryByDefault() throws IOException {
        Path memory = Path.of("/dev/shm");
        Assumptions.assumeTrue(Files.isWritable(memory) && !NodeFolders.isInMemory(Path.of("/var/tmp")));
        try (NodeFolders folders = new NodeFolders(memory)) {
            assertEquals(Path.of("/var/tmp"), folders.spill(false).getParent());
            assertEquals(memory, folders.spill(true).getParent());
            assertEquals(0, SpillQuota.byDefault(folders.work()).bytes());
        }
    }

    @Test
    void theDefaultQuotaKeepsClearOfTheKubeletsEvictionLines() {
        assertEquals(new SpillQuota(7560, 1600), SpillQuota.byDefault(10_000, 10_000, true));
        assertEquals(new SpillQuota(0, 1600), SpillQuota.byDefault(10_000, 1550, true));
        assertEquals(new SpillQuota(3060, 0), SpillQuota.byDefault(10_000, 5000, false));
        assertEquals(new SpillQuota(100, 0), SpillQuota.byDefault(10_000, 1000, false));
    }
}
