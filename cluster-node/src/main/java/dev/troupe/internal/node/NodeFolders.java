package dev.troupe.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.process.TemporaryFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A node's private folders: for work, for its socket and for spill files. Where it can, it uses one for all three. */
final class NodeFolders implements AutoCloseable {
    /** A Unix socket's path may have about 100 bytes. */
    private static final int LONGEST_SOCKET_PARENT = 50;

    private static final Path ON_DISK = Path.of("/var/tmp");

    private final Path temporary;
    private final Map<Path, NodeTempFolder> byParent = new HashMap<>();

    NodeFolders(Path temporary) {
        this.temporary = temporary;
    }

    Path work() throws IOException {
        return in(temporary);
    }

    Path socket() throws IOException {
        return in(
                temporary.toString().getBytes(UTF_8).length > LONGEST_SOCKET_PARENT
                        ? TemporaryFolder.STANDARD
                        : temporary);
    }

    /** Spilling to memory frees none. It is done only for a user who has named both the folder and a quota. */
    Path spill(boolean quotaGiven) throws IOException {
        boolean wanted = quotaGiven && !temporary.equals(TemporaryFolder.STANDARD);
        if (wanted || !isInMemory(temporary)) {
            return work();
        }
        for (Path other : List.of(ON_DISK, TemporaryFolder.STANDARD)) {
            if (Files.isDirectory(other) && Files.isWritable(other) && !isInMemory(other)) {
                return in(other);
            }
        }
        return work();
    }

    static boolean isInMemory(Path folder) {
        try {
            return Set.of("tmpfs", "ramfs").contains(Files.getFileStore(folder).type());
        } catch (IOException _) {
            // Under chroot the mount may be out of sight.
            return false;
        }
    }

    private Path in(Path parent) throws IOException {
        NodeTempFolder scratch = byParent.get(parent);
        if (scratch == null) {
            scratch = NodeTempFolder.create(parent);
            byParent.put(parent, scratch);
        }
        return scratch.path;
    }

    @Override
    public void close() throws IOException {
        for (NodeTempFolder scratch : byParent.values()) {
            scratch.close();
        }
    }
}
