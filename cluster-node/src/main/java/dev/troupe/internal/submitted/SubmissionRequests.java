package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** Runs the requests of one link in order, on a thread that may block. What it has uploaded and not started goes with it. */
public final class SubmissionRequests implements AutoCloseable {
    /** A client keeps only a few under way. */
    private static final int MOST_WAITING = 64;

    private final @Nullable Submissions submissions;
    private final Link link;
    private final NodeId node;
    private final ThreadPoolExecutor lane = IdlePools.of(1, "troupe-submission-requests");
    private @Nullable Path upload;
    private final JobFiles.Quota quota = new JobFiles.Quota();

    /** Takes null on a node that has no state directory. */
    public SubmissionRequests(NodeId node, @Nullable Submissions submissions, Link link) {
        this.node = node;
        this.submissions = submissions;
        this.link = link;
    }

    public void receive(SubmissionRequest request) {
        if (lane.getQueue().size() >= MOST_WAITING) {
            link.close();
        } else {
            lane.execute(() -> link.send(answer(request)));
        }
    }

    private SubmissionRequest.Answer answer(SubmissionRequest request) {
        if (submissions == null) {
            return new SubmissionRequest.Refused("this node is no head");
        }
        try {
            return run(submissions, request);
        } catch (IOException | InterruptedException | RuntimeException e) {
            return new SubmissionRequest.Refused(
                    e instanceof FileSystemException || e.getMessage() == null ? e.toString() : e.getMessage());
        }
    }

    private SubmissionRequest.Answer run(Submissions jobs, SubmissionRequest request)
            throws IOException, InterruptedException {
        return switch (request) {
            case SubmissionRequest.Upload piece -> {
                quota.charge(piece);
                upload = upload == null ? jobs.newUpload() : upload;
                JobFiles.append(upload, piece);
                yield new SubmissionRequest.Done();
            }
            case SubmissionRequest.Start order ->
                new SubmissionRequest.Jobs(List.of(jobs.start(requireNonNull(upload, "nothing was uploaded"), order)));
            case SubmissionRequest.Identify _ -> new SubmissionRequest.Head(node);
            case SubmissionRequest.Describe asked -> new SubmissionRequest.Jobs(jobs.describe(asked.job()));
            case SubmissionRequest.Stop order -> {
                Submissions.stop(List.of(jobs.folderOf(order.job())));
                yield new SubmissionRequest.Jobs(jobs.describe(order.job()));
            }
            case SubmissionRequest.ReadLog asked ->
                jobs.folderOf(asked.job()).log().read(asked.offset());
            case SubmissionRequest.LogEnd asked ->
                new SubmissionRequest.Chunk(jobs.folderOf(asked.job()).log().end(), new byte[0]);
            case SubmissionRequest.Fetched news -> {
                jobs.folderOf(news.job()).noteFetched(news.output());
                yield new SubmissionRequest.Done();
            }
            case SubmissionRequest.ListFiles asked ->
                JobFiles.list(jobs.folderOf(asked.job()).work());
            case SubmissionRequest.ReadFile asked ->
                JobFiles.read(jobs.folderOf(asked.job()).work(), asked.path(), asked.offset());
        };
    }

    @Override
    public void close() {
        lane.execute(() -> Optional.ofNullable(upload).ifPresent(ScratchFolders::delete));
        lane.shutdown();
    }
}
