package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.process.Scratches;
import dev.troupe.internal.wire.Errand;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Runs the errands of one link in order, on a thread that may block. What it has uploaded and not started goes with it. */
public final class Errands implements AutoCloseable {
    /** A client keeps only a few under way. */
    private static final int MOST_WAITING = 64;

    private final @Nullable Submissions submissions;
    private final Link link;
    private final NodeId node;
    private final ThreadPoolExecutor lane = IdlePools.of(1, "troupe-errands");
    private @Nullable Path upload;
    private final JobFiles.Quota quota = new JobFiles.Quota();

    /** Takes null on a node that has no state directory. */
    public Errands(NodeId node, @Nullable Submissions submissions, Link link) {
        this.node = node;
        this.submissions = submissions;
        this.link = link;
    }

    public void receive(Errand errand) {
        if (lane.getQueue().size() >= MOST_WAITING) {
            link.close();
        } else {
            lane.execute(() -> link.send(answer(errand)));
        }
    }

    private Errand.Answer answer(Errand errand) {
        if (submissions == null) {
            return new Errand.Refused("this node is no head");
        }
        try {
            return run(submissions, errand);
        } catch (IOException | InterruptedException | RuntimeException e) {
            return new Errand.Refused(
                    e instanceof FileSystemException || e.getMessage() == null ? e.toString() : e.getMessage());
        }
    }

    private Errand.Answer run(Submissions jobs, Errand errand) throws IOException, InterruptedException {
        return switch (errand) {
            case Errand.Upload piece -> {
                quota.charge(piece);
                upload = upload == null ? jobs.newUpload() : upload;
                JobFiles.append(upload, piece);
                yield new Errand.Done();
            }
            case Errand.Start order ->
                new Errand.Jobs(List.of(jobs.start(requireNonNull(upload, "nothing was uploaded"), order)));
            case Errand.Identify _ -> new Errand.Head(node);
            case Errand.Describe asked -> new Errand.Jobs(jobs.describe(asked.job()));
            case Errand.Stop order -> {
                Submissions.stop(List.of(jobs.folderOf(order.job())));
                yield new Errand.Jobs(jobs.describe(order.job()));
            }
            case Errand.ReadLog asked -> jobs.folderOf(asked.job()).log().read(asked.offset());
            case Errand.LogEnd asked ->
                new Errand.Chunk(jobs.folderOf(asked.job()).log().end(), new byte[0]);
            case Errand.Fetched news -> {
                jobs.folderOf(news.job()).noteFetched(news.output());
                yield new Errand.Done();
            }
            case Errand.ListFiles asked ->
                JobFiles.list(jobs.folderOf(asked.job()).work());
            case Errand.ReadFile asked ->
                JobFiles.read(jobs.folderOf(asked.job()).work(), asked.path(), asked.offset());
        };
    }

    @Override
    public void close() {
        lane.execute(() -> Optional.ofNullable(upload).ifPresent(Scratches::delete));
        lane.shutdown();
    }
}
