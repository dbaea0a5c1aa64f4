package dev.troupe.internal.journal;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import org.h2.store.fs.FileBaseDefault;
import org.h2.store.fs.FilePath;
import org.h2.store.fs.FilePathWrapper;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The disk under a sole head's journal. H2 closes its store for good when one write fails, so here a write waits until the
 * disk takes it, and {@link #trouble} says why.
 */
public final class JournalDisk {
    private static final Logger LOG = LoggerFactory.getLogger(JournalDisk.class);
    private static final String SCHEME = "troupe";
    private static final Duration RETRY_AFTER = Duration.ofMillis(200);

    /** With less, what is new is refused before it is written, and the rest is left for what runs already. */
    private static final long LEAST_FREE_BYTES = 1 << 20;

    /** By the folder's name, which is all that H2 gives a file system. */
    private static final Map<String, JournalDisk> WATCHED = new ConcurrentHashMap<>();

    static {
        FilePath.register(new FileSystem());
    }

    private final File folder;
    private final AtomicBoolean reported = new AtomicBoolean();
    private volatile @Nullable String failedWrite;
    private volatile @Nullable String failedSync;

    JournalDisk(Path folder) throws IOException {
        this.folder = folder.toRealPath().toFile();
    }

    String url() {
        return "jdbc:h2:" + SCHEME + ":" + new File(folder, "journal");
    }

    /** Until this is called a failed write throws, so that a head does not hang as it starts. */
    void startWaiting() {
        WATCHED.put(folder.getPath(), this);
    }

    void stopWaiting() {
        WATCHED.remove(folder.getPath(), this);
    }

    /** The system may have dropped the pages that it could not write, so a later sync that succeeds proves nothing. */
    void syncFailed(String cause) {
        failedSync = cause + "; mend the disk, and start the head again";
    }

    boolean hasFailedSync() {
        return failedSync != null;
    }

    Optional<String> trouble() {
        String cause = failedSync != null ? failedSync : failedWrite;
        // A file system that does not tell its size has none free either.
        if (cause == null && folder.getUsableSpace() < LEAST_FREE_BYTES && folder.getTotalSpace() > 0) {
            cause = "its disk is full";
        }
        Optional<String> trouble =
                Optional.ofNullable(cause).map(why -> "the head cannot write its journal in " + folder + ": " + why);
        if (reported.getAndSet(trouble.isPresent()) != trouble.isPresent()) {
            LOG.warn("{}", trouble.orElse("the head can write its journal again"));
        }
        return trouble;
    }

    private void awaitRetry(IOException failure) throws InterruptedIOException {
        failedWrite = String.valueOf(failure.getMessage());
        var _ = trouble();
        try {
            Thread.sleep(RETRY_AFTER);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException(failure.getMessage());
        }
    }

    /** Public, as H2 makes one for each path. */
    public static final class FileSystem extends FilePathWrapper {
        @Override
        public String getScheme() {
            return SCHEME;
        }

        @Override
        public FileChannel open(String mode) throws IOException {
            return new RetryingFile(getBase().open(mode), getBase().getParent().toString());
        }
    }

    @SuppressWarnings("UnsynchronizedOverridesSynchronized") // Each call names its position, and reads must not wait.
    private static final class RetryingFile extends FileBaseDefault {
        private final FileChannel file;
        private final String folder;

        RetryingFile(FileChannel file, String folder) {
            this.file = file;
            this.folder = folder;
        }

        @Override
        public int write(ByteBuffer bytes, long position) throws IOException {
            JournalDisk waitedOn = null;
            try {
                while (true) {
                    try {
                        return file.write(bytes, position);
                    } catch (IOException e) {
                        JournalDisk disk = WATCHED.get(folder);
                        if (disk == null || e instanceof ClosedChannelException) {
                            throw e;
                        }
                        waitedOn = disk;
                        disk.awaitRetry(e);
                    }
                }
            } finally {
                if (waitedOn != null) {
                    waitedOn.failedWrite = null;
                }
            }
        }

        @Override
        public int read(ByteBuffer bytes, long position) throws IOException {
            return file.read(bytes, position);
        }

        @Override
        public long size() throws IOException {
            return file.size();
        }

        @Override
        protected void implTruncate(long size) throws IOException {
            file.truncate(size);
        }

        @Override
        public void force(boolean metadata) throws IOException {
            file.force(metadata);
        }

        @Override
        public @Nullable FileLock tryLock(long position, long size, boolean shared) throws IOException {
            return file.tryLock(position, size, shared);
        }

        @Override
        protected void implCloseChannel() throws IOException {
            file.close();
        }
    }
}
