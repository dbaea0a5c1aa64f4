package dev.troupe.it.simulator;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToJob;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A node's object store: primary copies, a cache of fetched ones, and what it tells the jobs of both. */
final class StoreModel {
    private final World world;
    private final NodeModel node;
    private final Map<BlobId, Value> copies = new LinkedHashMap<>();
    private final Set<BlobId> primaries = new HashSet<>();
    private final Set<JobId> endedJobs = new HashSet<>();

    StoreModel(World world, NodeModel node) {
        this.world = world;
        this.node = node;
    }

    List<BlobId> blobs() {
        return List.copyOf(copies.keySet());
    }

    void write(BlobId blob, Value value) {
        if (!endedJobs.contains(blob.job())) {
            copies.put(blob, value);
            primaries.add(blob);
            if (node.lost) {
                world.history.damaged(value);
            }
        }
    }

    /** Answers with null if no source that can be reached has the blob. */
    void open(Payload.Stored stored, Consumer<Value> then) {
        BlobId blob = stored.blob();
        world.time.after(copies.containsKey(blob) ? 0 : world.dice.between(1, 30), () -> {
            for (NodeId id : stored.nodes()) {
                NodeModel source = world.membership.node(id);
                Value value = node.reaches(source) ? source.store.copies.get(blob) : null;
                if (value != null && !endedJobs.contains(blob.job()) && copies.putIfAbsent(blob, value) == null) {
                    say(blob, new ToJob.Copied(blob));
                }
            }
            then.accept(node.alive ? copies.get(blob) : null);
        });
    }

    void free(BlobId blob) {
        copies.remove(blob);
        primaries.remove(blob);
    }

    void promote(BlobId blob) {
        if (copies.containsKey(blob)) {
            primaries.add(blob);
        } else {
            say(blob, new ToJob.Dropped(blob));
        }
    }

    void endJob(JobId job) {
        endedJobs.add(job);
        blobs().stream().filter(blob -> blob.job().equals(job)).forEach(this::free);
    }

    void evictCache() {
        for (BlobId blob : blobs()) {
            if (!primaries.contains(blob)) {
                free(blob);
                say(blob, new ToJob.Dropped(blob));
            }
        }
    }

    void corrupt(BlobId blob) {
        world.history.damaged(copies.get(blob));
        free(blob);
        say(blob, new ToJob.Dropped(blob));
    }

    void giveUp() {
        copies.values().forEach(world.history::damaged);
    }

    private void say(BlobId blob, ToJob news) {
        node.tell(core -> core.storeSays(blob.job(), news));
    }
}
