package dev.troupe.internal.home;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StandInFolderTest {
    @TempDir
    Path folder;

    @Test
    void itLiesInTheFirstPlaceThatTakesItOrTheErrorSaysWhatToDo() throws IOException {
        File wanted = folder.resolve("missing").toFile();
        // Not even root can make a folder here.
        Path barred = Files.createFile(folder.resolve("file")).resolve("own");
        Path home = folder.resolve("home");

        assertEquals(
                new File(home + "/troupe-stand-in" + wanted),
                StandInFolder.unlessPresent(wanted, List.of(barred, home)));
        String message = assertThrows(IOException.class, () -> StandInFolder.unlessPresent(wanted, List.of(barred)))
                .getMessage();
        assertTrue(
                message.contains(wanted + ",") && message.contains(barred + ";") && message.contains("TROUPE_HOME"),
                message);
    }
}
