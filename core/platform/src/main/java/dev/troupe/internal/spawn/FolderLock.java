package dev.troupe.internal.spawn;

import dev.troupe.internal.home.Home;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The right to change a folder, against other threads and other processes. It ends with its process. */
public final class FolderLock implements AutoCloseable {
    /** A process loses its lock on a file when it closes any descriptor of it, so only one thread may have it open. */
    private static final Set<Path> HELD = new HashSet<>();

    private final Path folder;
    private @Nullable FileChannel file;

    private FolderLock(Path folder) {
        this.folder = folder;
    }

    /** Makes the folder if need be, and waits for its lock. */
    public static FolderLock take(Path folder) throws IOException, InterruptedException {
        FolderLock lock = new FolderLock(Home.create(folder).toRealPath());
        synchronized (HELD) {
            while (!HELD.add(lock.folder)) {
                HELD.wait();
            }
        }
        try {
            var _ = lock.open().lock();
            return lock;
        } catch (IOException | RuntimeException e) {
            lock.close();
            throw e;
        }
    }

    /** Like {@link #take}, but returns nothing if another has the lock. */
    public static Optional<FolderLock> tryTake(Path folder) throws IOException {
        FolderLock lock = new FolderLock(Home.create(folder).toRealPath());
        synchronized (HELD) {
            if (!HELD.add(lock.folder)) {
                return Optional.empty();
            }
        }
        boolean taken = false;
        try {
            taken = lock.open().tryLock() != null;
            return taken ? Optional.of(lock) : Optional.empty();
        } finally {
            if (!taken) {
                lock.close();
            }
        }
    }

    private FileChannel open() throws IOException {
        file = FileChannel.open(folder.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        return file;
    }

    @Override
    public void close() throws IOException {
        try {
            if (file != null) {
                file.close();
            }
        } finally {
            synchronized (HELD) {
                HELD.remove(folder);
                HELD.notifyAll();
            }
        }
    }
}
