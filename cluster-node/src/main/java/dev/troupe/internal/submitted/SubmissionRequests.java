package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.link.Link;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Runs the requests of one link in order, on a thread that may block. What it has uploaded or unpacked goes with it. */
public final class SubmissionRequests implements AutoCloseable {
    /** A client keeps only a few under way. */
    private static final int MOST_WAITING = 64;

    private static final Executor LATER = CompletableFuture.delayedExecutor(4, TimeUnit.SECONDS, Runnable::run);
    private static final SubmissionRequest.Answer DONE = new SubmissionRequest.Done();

    /** A durable job's folder, fetched from the storage for this client. */
    private record Unpacked(JobId job, Path path) {}

    private final @Nullable HeadJobs head;
    private final Link link;
    private final NodeId node;
    private final ThreadPoolExecutor lane = IdlePools.of(1, "troupe-submission-requests");
    private final JobFiles.Quota quota = new JobFiles.Quota();
    private @Nullable Path upload;
    private @Nullable Unpacked unpacked;
    private int unanswered;
    private boolean reassuring;

    /** Takes null on a node that is no head. */
    public SubmissionRequests(NodeId node, @Nullable HeadJobs head, Link link) {
        this.node = node;
        this.head = head;
        this.link = link;
    }

    public synchronized void receive(SubmissionRequest request) {
        if (unanswered >= MOST_WAITING) {
            link.close();
            return;
        }
        unanswered++;
        lane.execute(() -> send(answer(request)));
        if (!reassuring) {
            reassuring = true;
            LATER.execute(this::reassure);
        }
    }

    private synchronized void send(SubmissionRequest.Answer answer) {
        unanswered--;
        link.send(answer);
    }

    /** Storing or fetching a large folder takes longer than a client waits for a silent head. */
    private synchronized void reassure() {
        reassuring = unanswered > 0 && !lane.isShutdown();
        if (reassuring) {
            link.send(new SubmissionRequest.Working());
            LATER.execute(this::reassure);
        }
    }

    static String wordsFor(Exception failure) {
        return failure instanceof FileSystemException || failure.getMessage() == null
                ? failure.toString()
                : failure.getMessage();
    }

    private SubmissionRequest.Answer answer(SubmissionRequest request) {
        if (head == null) {
            return new SubmissionRequest.Refused("this node is no head");
        }
        try {
            return run(head, request);
        } catch (IOException | InterruptedException | RuntimeException e) {
            return new SubmissionRequest.Refused(wordsFor(e));
        }
    }

    private SubmissionRequest.Answer run(HeadJobs jobs, SubmissionRequest request)
            throws IOException, InterruptedException {
        Submissions own = jobs.own;
        DurableJobs durable = jobs.durable;
        return switch (request) {
            case SubmissionRequest.Upload piece -> {
                quota.charge(piece);
                upload = upload == null ? own.newUpload() : upload;
                JobFiles.append(upload, piece);
                yield DONE;
            }
            case SubmissionRequest.Start order -> one(own.start(uploaded(), order));
            case SubmissionRequest.StartDurable order ->
                shared(() -> one(durable.start(uploaded(), order.start(), order.id())));
            case SubmissionRequest.Identify _ -> new SubmissionRequest.Head(node);
            case SubmissionRequest.CheckStorage _ -> done(durable::checkStorage);
            case SubmissionRequest.FindProbe(long probe) -> {
                jobs.storage.findProbe(probe);
                yield DONE;
            }
            case SubmissionRequest.Suspend _ -> done(jobs.attempts::suspend);
            case SubmissionRequest.Unsuspend _ -> done(jobs.attempts::unsuspend);
            case SubmissionRequest.DescribeDurable _ -> shared(() -> new SubmissionRequest.Jobs(durable.describeAll()));
            case SubmissionRequest.Describe(JobId job)
            when job == null || own.has(job) -> new SubmissionRequest.Jobs(own.describe(job));
            case SubmissionRequest.Describe(JobId job) ->
                shared(() -> new SubmissionRequest.Jobs(durable.describe(requireNonNull(job))));
            case SubmissionRequest.Resume order
            when own.has(order.job()) ->
                new SubmissionRequest.Refused(
                        "job " + order.job() + " was not submitted with --durable, so it has no results to go on from");
            case SubmissionRequest.Resume order ->
                shared(() -> one(durable.resume(order.job(), upload, order.start())));
            case SubmissionRequest.Remove(JobId job, var by)
            when own.has(job) -> {
                jobs.endings.remove(job, by);
                yield DONE;
            }
            case SubmissionRequest.Remove(JobId job, var by) -> done(() -> jobs.endings.remove(job, by));
            case SubmissionRequest.Stop(JobId job, var by) ->
                own.has(job) ? one(jobs.endings.stop(job, by)) : shared(() -> one(jobs.endings.stop(job, by)));
            case SubmissionRequest.ReadLog(JobId job, long offset) ->
                own.has(job) ? own.folderOf(job).log().read(offset) : shared(() -> durable.readLog(job, offset));
            case SubmissionRequest.LogEnd(JobId job) ->
                own.has(job)
                        ? new SubmissionRequest.Chunk(own.folderOf(job).log().end(), new byte[0])
                        : shared(() -> new SubmissionRequest.Chunk(
                                durable.find(job).stored().logBytes(), new byte[0]));
            case SubmissionRequest.Fetched(JobId job, var output)
            when own.has(job) -> {
                own.folderOf(job).noteFetched(output);
                yield DONE;
            }
            case SubmissionRequest.Fetched(JobId job, var output) -> done(() -> durable.noteFetched(job, output));
            case SubmissionRequest.ListFiles(JobId job) -> {
                SubmissionRequest.Answer ready = own.has(job) ? DONE : done(() -> unpack(jobs, job));
                yield ready.equals(DONE) ? JobFiles.list(workOf(own, job)) : ready;
            }
            case SubmissionRequest.ReadFile(JobId job, String path, long offset) -> {
                // The client may have listed the files on a head that has died since.
                SubmissionRequest.Answer ready = own.has(job) || (unpacked != null && unpacked.job.equals(job))
                        ? DONE
                        : done(() -> unpack(jobs, job));
                yield ready.equals(DONE) ? JobFiles.read(workOf(own, job), path, offset) : ready;
            }
        };
    }

    private Path uploaded() {
        return requireNonNull(upload, "nothing was uploaded");
    }

    private Path workOf(Submissions own, JobId job) {
        return own.has(job) ? own.folderOf(job).work() : requireNonNull(unpacked).path;
    }

    private void unpack(HeadJobs jobs, JobId key) throws IOException, InterruptedException {
        DurableJob job = jobs.durable.find(key);
        dropUnpacked();
        Path path = jobs.own.newUpload();
        try {
            jobs.storage.fetchFiles(job, path.resolve("work"));
            unpacked = new Unpacked(key, path.resolve("work"));
        } finally {
            if (unpacked == null) {
                ScratchFolders.delete(path);
            }
        }
    }

    private void dropUnpacked() {
        if (unpacked != null) {
            ScratchFolders.delete(requireNonNull(unpacked.path.getParent()));
        }
        unpacked = null;
    }

    private static SubmissionRequest.Answer one(SubmissionRequest.Status job) {
        return new SubmissionRequest.Jobs(List.of(job));
    }

    private interface Question {
        SubmissionRequest.Answer answer() throws IOException, InterruptedException;
    }

    private interface Action {
        void run() throws IOException, InterruptedException;
    }

    /** Answers from the journal and the storage, which may be back in a moment, or within another head's reach. */
    private static SubmissionRequest.Answer shared(Question question) throws InterruptedException {
        try {
            return question.answer();
        } catch (JobStorage.MissingException e) {
            return new SubmissionRequest.Refused(wordsFor(e));
        } catch (IOException e) {
            return new SubmissionRequest.Unavailable(wordsFor(e));
        }
    }

    private static SubmissionRequest.Answer done(Action action) throws InterruptedException {
        return shared(() -> {
            action.run();
            return DONE;
        });
    }

    @Override
    public synchronized void close() {
        lane.execute(() -> {
            Optional.ofNullable(upload).ifPresent(ScratchFolders::delete);
            dropUnpacked();
        });
        lane.shutdown();
    }
}
