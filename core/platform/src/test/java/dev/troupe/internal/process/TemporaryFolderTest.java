package dev.troupe.internal.process;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TemporaryFolderTest {
    @Test
    void tmpdirCountsUnlessTheJvmWasGivenAFolderOrItNamesNone(@TempDir Path folder) {
        assertEquals(folder, TemporaryFolder.choose("/tmp", folder + "/"));
        assertEquals(Path.of("/data"), TemporaryFolder.choose("/data", folder.toString()));
        assertEquals(Path.of("/tmp"), TemporaryFolder.choose("/tmp", folder + "/gone"));
        assertEquals(Path.of("/tmp"), TemporaryFolder.choose("/tmp", ""));
        assertEquals(Path.of("/tmp"), TemporaryFolder.choose("/tmp", null));
    }
}
