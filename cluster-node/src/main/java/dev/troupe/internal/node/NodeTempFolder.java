package dev.troupe.internal.node;

import dev.troupe.internal.spawn.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's private temporary folder. Making one also removes those that killed nodes have left. */
final class NodeTempFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeTempFolder.class);
    private static final String PREFIX = "troupe-node-";
    private static final String OWN_PREFIX = PREFIX + ProcessHandle.current().pid() + "-";

    final Path path;
    private final FileChannel lock;

    private NodeTempFolder(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    static NodeTempFolder create(Path parent) throws IOException {
        sweep(parent);
        Path path = Files.createTempDirectory(parent, OWN_PREFIX);
        FileChannel lock =
                FileChannel.open(path.resolve("lock"), StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        try {
            var _ = lock.lock();
            // Written only now, so that a sweep never takes a folder whose lock is about to be taken.
            lock.write(ByteBuffer.wrap(new byte[1]));
            return new NodeTempFolder(path, lock);
        } catch (IOException e) {
            lock.close();
            delete(path);
            throw e;
        }
    }

    private static void sweep(Path parent) throws IOException {
        try (DirectoryStream<Path> folders = Files.newDirectoryStream(parent, PREFIX + "*")) {
            for (Path folder : folders) {
                // Closing a file releases all of this process's locks on it, so our own are not even opened.
                if (!folder.getFileName().toString().startsWith(OWN_PREFIX) && isAbandoned(folder)) {
                    delete(folder);
                }
            }
        }
    }

    private static boolean isAbandoned(Path folder) {
        try (FileChannel lock = FileChannel.open(folder.resolve("lock"), StandardOpenOption.WRITE)) {
            boolean ours = Files.getOwner(folder, java.nio.file.LinkOption.NOFOLLOW_LINKS)
                    .getName()
                    .equals(System.getProperty("user.name"));
            return ours && lock.size() > 0 && lock.tryLock() != null;
        } catch (IOException | OverlappingFileLockException e) {
            return false;
        }
    }

    private static void delete(Path folder) {
        try {
            Folders.delete(folder);
        } catch (NoSuchFileException e) {
            LOG.debug("Another node has removed {}", folder);
        } catch (IOException | UncheckedIOException e) {
            LOG.warn("Cannot remove {}: {}", folder, e.toString());
        }
    }

    @Override
    public void close() throws IOException {
        delete(path);
        lock.close();
    }
}
