package dev.troupe.internal.store;

import dev.troupe.internal.store.code.CodeCache;
import dev.troupe.internal.store.core.BlobLocation;
import dev.troupe.internal.store.core.StoreEffect;
import dev.troupe.internal.store.core.StoreEvent;
import dev.troupe.internal.store.transfer.BlobSource;
import dev.troupe.internal.store.transfer.TransferItem;
import dev.troupe.internal.wire.BlobId;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Holds this node's blobs and jars in place while another node fetches them. */
final class StoreHoldings implements BlobSource {
    private final StoreMailbox mailbox;
    private final BlobStorage storage;
    private final CodeCache cache;

    StoreHoldings(StoreMailbox mailbox, BlobStorage storage, CodeCache cache) {
        this.mailbox = mailbox;
        this.storage = storage;
        this.cache = cache;
    }

    @Override
    public Hold hold(TransferItem item) {
        return switch (item) {
            case TransferItem.OfBlob(BlobId blob, long size) -> {
                BlobHold hold = new BlobHold();
                mailbox.post(new StoreEvent.ReadAsked(hold.ticket, blob, size, List.of(), true));
                yield hold;
            }
            case TransferItem.OfCode(String hash) -> new JarHold(hash);
        };
    }

    private final class BlobHold implements Hold {
        private final BlockingQueue<StoreEffect.Answer> answers = new LinkedBlockingQueue<>();
        private final long ticket = mailbox.ticket(answers::add);
        private @Nullable FileChannel file;

        @Override
        public @Nullable Range await(Duration patience) throws IOException, InterruptedException {
            StoreEffect.Answer answer = answers.poll(patience.toNanos(), TimeUnit.NANOSECONDS);
            if (answer instanceof StoreEffect.Refuse refuse) {
                throw new IOException(refuse.reason());
            }
            if (!(answer instanceof StoreEffect.Grant grant)) {
                return null;
            }
            return switch (grant.location()) {
                case BlobLocation.Memory memory -> storage.arena().range(memory);
                case BlobLocation.Disk(long copy, long size) -> {
                    file = FileChannel.open(storage.fileOf(copy));
                    yield new Range(file, 0, size);
                }
            };
        }

        @Override
        public void close() throws IOException {
            mailbox.release(ticket);
            if (file != null) {
                file.close();
            }
        }
    }

    private final class JarHold implements Hold {
        private final String hash;
        private @Nullable FileChannel file;

        JarHold(String hash) {
            this.hash = hash;
        }

        @Override
        public Range await(Duration patience) throws IOException {
            file = FileChannel.open(cache.find(hash).orElseThrow(() -> new IOException("it does not have it")));
            return new Range(file, 0, file.size());
        }

        @Override
        public void close() throws IOException {
            if (file != null) {
                file.close();
            }
        }
    }
}
