package dev.troupe.internal.store.code;

import dev.troupe.internal.store.transfer.TransferClient;
import dev.troupe.internal.store.transfer.TransferItem;
import dev.troupe.internal.wire.Code;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;

/** Turns a class path into local files, with one fetch for each jar that is missing. */
public final class CodeFetcher {
    private static final int STEP_BYTES = 256 * 1024;

    private final NodeId self;
    private final CodeCache cache;
    private final TransferClient peers;
    private final Map<String, CompletableFuture<Void>> fetching = new ConcurrentHashMap<>();

    public CodeFetcher(NodeId self, CodeCache cache, TransferClient peers) {
        this.self = self;
        this.cache = cache;
        this.peers = peers;
    }

    /** Blocks until every entry is on this machine. */
    public List<Path> resolve(Code code, List<NodeId> sources) throws IOException, InterruptedException {
        List<Path> paths = new ArrayList<>();
        for (Code.Entry entry : code.entries()) {
            paths.add(
                    switch (entry) {
                        case Code.Local(String path) -> Path.of(path);
                        case Code.Shipped(String hash) -> resolve(hash, sources);
                    });
        }
        return List.copyOf(paths);
    }

    private Path resolve(String hash, List<NodeId> sources) throws IOException, InterruptedException {
        while (true) {
            Optional<Path> cached = cache.find(hash);
            if (cached.isPresent()) {
                return cached.get();
            }
            CompletableFuture<Void> mine = new CompletableFuture<>();
            CompletableFuture<Void> earlier = fetching.putIfAbsent(hash, mine);
            if (earlier != null) {
                // If that one fails, these sources may still be better than its own.
                earlier.join();
                continue;
            }
            try {
                fetch(hash, sources);
            } finally {
                fetching.remove(hash);
                mine.complete(null);
            }
        }
    }

    private void fetch(String hash, List<NodeId> sources) throws IOException, InterruptedException {
        Set<NodeId> candidates = new LinkedHashSet<>(sources);
        candidates.addAll(peers.all());
        candidates.remove(self);
        StringJoiner failures = new StringJoiner("; ").setEmptyValue("there is no other node to ask");
        for (NodeId candidate : candidates) {
            if (Thread.interrupted()) {
                throw new InterruptedException("this node is stopping");
            }
            try (CodeCache.Draft draft = cache.draft(hash)) {
                peers.call(new TransferItem.OfCode(hash)).fetch(candidate, new IntoDraft(draft));
                return;
            } catch (IOException e) {
                failures.add(e.getMessage());
            }
        }
        throw new IOException("node " + self + " cannot get class-path entry " + hash + ": " + failures);
    }

    private record IntoDraft(CodeCache.Draft draft) implements TransferClient.Sink {
        @Override
        public void take(TransferClient.Inflow inflow, long size) throws IOException {
            ByteBuffer buffer = ByteBuffer.allocate(STEP_BYTES);
            for (long left = size; left > 0; left -= STEP_BYTES) {
                inflow.fill(buffer.clear().limit((int) Math.min(left, STEP_BYTES)));
                draft.append(buffer.flip());
            }
        }

        @Override
        public void accept() throws IOException {
            draft.publish();
        }
    }
}
