package dev.troupe.internal.store;

import dev.troupe.internal.store.core.BlobLocation;
import dev.troupe.internal.store.core.StoreEffect.Checksum;
import dev.troupe.internal.store.core.StoreEffect.Fetch;
import dev.troupe.internal.store.core.StoreEffect.Load;
import dev.troupe.internal.store.core.StoreEffect.Reserve;
import dev.troupe.internal.store.core.StoreEffect.Spill;
import dev.troupe.internal.store.core.StoreEffect.Work;
import dev.troupe.internal.store.core.StoreEvent;
import dev.troupe.internal.store.core.StoreEvent.Fault;
import dev.troupe.internal.store.core.StoreEvent.WorkDone;
import dev.troupe.internal.store.core.StoreEvent.WorkFailed;
import dev.troupe.internal.store.transfer.TransferClient;
import dev.troupe.internal.store.transfer.TransferItem;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Does the core's slow work off the actor's thread, and reports the end of each piece exactly once. */
final class StoreIo {
    private static final Logger LOG = LoggerFactory.getLogger(StoreIo.class);
    private static final CompletableFuture<Void> NO_DELETION = CompletableFuture.completedFuture(null);

    private final BlobStorage storage;
    private final TransferClient peers;
    private final StoreThreads threads;
    private final StoreMailbox mailbox;
    private final Map<Long, TransferClient.Call> fetches = new ConcurrentHashMap<>();
    private final Map<Long, CompletableFuture<Void>> deletions = new ConcurrentHashMap<>();

    StoreIo(BlobStorage storage, TransferClient peers, StoreThreads threads, StoreMailbox mailbox) {
        this.storage = storage;
        this.peers = peers;
        this.threads = threads;
        this.mailbox = mailbox;
    }

    void start(Work work) {
        switch (work) {
            case Fetch fetch -> startFetch(fetch);
            case Reserve(long copy, BlobLocation location) ->
                onDisk(copy, () -> {
                    storage.reserve(location);
                    return 0;
                });
            case Checksum(long copy, BlobLocation.Disk file) -> onDisk(copy, () -> storage.load(copy, file));
            case Spill(long copy, BlobLocation.Memory from) -> onDisk(copy, () -> storage.spill(copy, from));
            case Load(long copy, BlobLocation into, int checksum) ->
                onDisk(copy, () -> {
                    storage.verify(copy, into, checksum);
                    return checksum;
                });
        }
    }

    void cancelFetch(long copy) {
        TransferClient.Call call = fetches.get(copy);
        if (call != null) {
            call.cancel();
        }
    }

    void deleteFile(long copy) {
        CompletableFuture<Void> deletion = new CompletableFuture<>();
        deletions.put(copy, deletion);
        threads.disk().execute(() -> {
            try {
                Files.deleteIfExists(storage.fileOf(copy));
            } catch (IOException e) {
                LOG.warn("Cannot delete a spill file: {}", e.toString());
            } finally {
                deletions.remove(copy, deletion);
                deletion.complete(null);
            }
        });
    }

    /** A copy that is spilled again reuses its file's name, so the work waits for the old file to go. */
    private void onDisk(long copy, Job job) {
        var _ = deletions
                .getOrDefault(copy, NO_DELETION)
                .thenRunAsync(() -> mailbox.post(outcome(copy, job)), threads.disk());
    }

    private static StoreEvent outcome(long copy, Job job) {
        try {
            return new WorkDone(copy, job.run());
        } catch (BlobStorage.CorruptException e) {
            LOG.warn("Giving up a blob: {}", e.getMessage());
            return new WorkFailed(copy, Fault.CORRUPT, String.valueOf(e.getMessage()));
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            if (!Thread.currentThread().isInterrupted()) {
                LOG.warn("The object store's memory or disk failed: {}", e.toString());
            }
            return new WorkFailed(copy, Fault.LOCAL, e.toString());
        }
    }

    private void startFetch(Fetch fetch) {
        TransferClient.Call call =
                peers.call(new TransferItem.OfBlob(fetch.blob(), fetch.into().size()));
        fetches.put(fetch.copy(), call);
        threads.start(() -> {
            Arrival arrival = new Arrival(fetch);
            try {
                call.fetch(fetch.source(), arrival);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                arrival.end(new WorkFailed(
                        fetch.copy(),
                        Fault.SOURCE,
                        e instanceof IOException ? String.valueOf(e.getMessage()) : e.toString()));
            }
        });
    }

    private interface Job {
        /** Returns a checksum, if it has one. */
        int run() throws IOException;
    }

    private final class Arrival implements TransferClient.Sink {
        private final Fetch fetch;
        private int checksum;
        private boolean ended;

        Arrival(Fetch fetch) {
            this.fetch = fetch;
        }

        @Override
        public void take(TransferClient.Inflow inflow, long size) throws IOException {
            if (ended) {
                throw new IOException("the blob has arrived already");
            }
            checksum = storage.receive(fetch.into(), inflow);
        }

        @Override
        public void accept() {
            end(new WorkDone(fetch.copy(), checksum));
        }

        void end(StoreEvent outcome) {
            if (!ended) {
                ended = true;
                fetches.remove(fetch.copy());
                mailbox.post(outcome);
            }
        }
    }
}
