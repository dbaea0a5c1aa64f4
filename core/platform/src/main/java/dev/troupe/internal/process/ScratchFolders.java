package dev.troupe.internal.process;

import dev.troupe.internal.wire.WorkerId;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.stream.Stream;

/** The folder in which each worker and each Process actor may keep files. Its node removes it when its owner ends. */
public final class ScratchFolders {
    private ScratchFolders() {}

    /** Returns the folder, which may not exist yet. It lies in the node's own. */
    public static Path of(Path nodeFolder, WorkerId owner) {
        return nodeFolder.resolve("work-" + Long.toHexString(owner.value()));
    }

    /** Removes as much of a folder as it can. It follows no link, and opens what a program has made read-only. */
    public static void delete(Path path) {
        if (path.toFile().delete()) {
            return;
        }
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            File folder = path.toFile();
            var _ = folder.setReadable(true) && folder.setWritable(true) && folder.setExecutable(true);
            try (Stream<Path> entries = Files.list(path)) {
                entries.toList().forEach(ScratchFolders::delete);
            } catch (IOException | UncheckedIOException e) {
                return;
            }
        }
        try {
            Files.deleteIfExists(path);
        } catch (IOException e) {
            // It goes with the node's own folder, if it can.
        }
    }
}
