package dev.troupe.internal.store.transfer;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

public interface BlobSource {
    /** Starts to bring an item into place. Never blocks for long. */
    Hold hold(TransferItem item);

    /** Keeps an item's bytes in place until it is closed. */
    interface Hold extends AutoCloseable {
        /** Returns where the bytes are, or null if that takes longer than {@code patience}; throws if it has none. */
        @Nullable
        Range await(Duration patience) throws IOException, InterruptedException;

        @Override
        void close() throws IOException;
    }

    record Range(FileChannel file, long position, long size) {}
}
