package dev.troupe.internal.node;

import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.JobId;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Holds the stand-ins for the folders of submitted jobs, each until its job and that job's workers have ended. They lie in the
 * node's private folder, which no other node uses and which goes with the node. For the Node actor only.
 */
final class JobStandIns {
    private record Root(Path path, List<CompletableFuture<?>> workerEnds) {}

    private final Path folder;
    private final Map<JobId, Root> roots = new HashMap<>();

    JobStandIns(Path folder) {
        this.folder = folder;
    }

    /** Returns a folder that may not exist yet, and is kept at least until that worker has ended. */
    Path rootFor(JobId job, CompletableFuture<?> workerEnded) {
        Root root = roots.computeIfAbsent(job, _ -> new Root(folder.resolve("job-" + job), new ArrayList<>()));
        root.workerEnds.removeIf(CompletableFuture::isDone);
        root.workerEnds.add(workerEnded);
        return root.path;
    }

    void jobEnded(JobId job) {
        Root root = roots.remove(job);
        if (root != null) {
            var _ = CompletableFuture.allOf(root.workerEnds.toArray(CompletableFuture<?>[]::new))
                    .whenCompleteAsync(
                            (_, _) -> ScratchFolders.delete(root.path),
                            Thread.ofPlatform().name("troupe-stand-in").daemon()::start);
        }
    }
}
