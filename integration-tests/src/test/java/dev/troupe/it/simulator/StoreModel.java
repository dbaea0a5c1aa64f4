package dev.troupe.it.simulator;

import dev.troupe.internal.wire.BlobId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToNode;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A node's object store: primary copies, a cache of fetched ones, and what it tells the jobs of both. */
final class StoreModel {
    /** How long it takes at least to fetch a blob. */
    int fetchMs = 1;

    /** It has no room for the primary copies of others. */
    boolean full;

    private final World world;
    private final NodeModel node;
    private final Map<BlobId, Value> copies = new LinkedHashMap<>();
    private final Set<BlobId> primaries = new HashSet<>();
    private final Set<JobId> endedJobs = new HashSet<>();

    /** Its node leaves with what is here. */
    private boolean doomed;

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
            if (node.lost || doomed) {
                world.history.damaged(value);
            }
        }
    }

    /** Answers with null if no source that can be reached has the blob. */
    void open(Payload.Stored stored, Consumer<Value> then) {
        BlobId blob = stored.blob();
        world.time.after(copies.containsKey(blob) ? 0 : fetchMs + world.dice.between(0, 29), () -> {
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

    void adopt(ToNode.Adopt order) {
        BlobId blob = order.blob();
        if (full) {
            node.tell(core -> core.adopted(blob, "its store is full"));
            return;
        }
        world.time.after(
                world.dice.between(0, 100),
                () -> open(new Payload.Stored(blob, order.size(), List.of(), order.sources()), value -> {
                    if (value != null) {
                        write(blob, value);
                    }
                    node.tell(core -> core.adopted(blob, value == null ? "no source has it" : null));
                }));
    }

    void leave(boolean mayLose) {
        doomed = mayLose;
        copies.forEach((blob, value) -> {
            if (mayLose && primaries.contains(blob)) {
                world.history.damaged(value);
            }
            requireAnother(blob, value);
        });
    }

    /** Unless a fault has destroyed a copy, a value that its job keeps is pinned on a node that stays. */
    private void requireAnother(BlobId blob, Value value) {
        JobModel job = value.of().job;
        if (job.alive
                && !job.mayEnd
                && !job.hosted
                && !value.of().damaged
                && !node.lost
                && job.core().inspect().keeps(blob)) {
            Invariant.REMOVAL_LOSES_NO_OBJECT.require(
                    world.membership.running().stream()
                            .anyMatch(other -> !other.left && other.store.primaries.contains(blob)),
                    value.of().id,
                    "had its only pinned copy on " + node);
        }
    }

    void free(BlobId blob) {
        Value value = copies.remove(blob);
        if (primaries.remove(blob) && !endedJobs.contains(blob.job())) {
            requireAnother(blob, value);
        }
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
