package dev.troupe.internal.autoscaler.provider;

import dev.troupe.internal.home.Home;
import dev.troupe.internal.spawn.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Tells a cluster's launches from those of another of the same name, which its provider lists too. The ids of a
 * cluster's launches share a random prefix, and its head notes that in its state directory before it launches.
 */
public final class OwnLaunches {
    private final Path folder;

    public OwnLaunches(Path headStateDirectory) {
        folder = headStateDirectory.resolve("launch-prefixes.v1");
    }

    /** Call this before the head starts. Without it nothing is noted, and every launch counts as the cluster's own. */
    public void begin() throws IOException {
        Home.create(folder);
    }

    /** Call this once all of the cluster's launches have been stopped. */
    public void forget() throws IOException {
        Folders.delete(folder);
    }

    void note(String id) throws IOException {
        if (!includes(id)) {
            Files.write(markOf(id), new byte[0], StandardOpenOption.CREATE, StandardOpenOption.SYNC);
        }
    }

    public boolean includes(String id) {
        return Files.notExists(folder) || Files.exists(markOf(id));
    }

    /** Anyone may have named a listed instance, so its id must not become a path. */
    private Path markOf(String id) {
        return folder.resolve("_" + id.replaceFirst("-[0-9]+$", "").replaceAll("[^a-z0-9-]", "_"));
    }
}
