package dev.troupe.internal.rpc;

import com.google.protobuf.ByteString;
import dev.troupe.internal.listing.Filter;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.listing.Listing;
import dev.troupe.internal.listing.ListingKind;
import dev.troupe.internal.operations.JobOperations;
import dev.troupe.internal.operations.JobUpload;
import dev.troupe.internal.operations.OperationException;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.v1.FetchOutputRequest;
import dev.troupe.internal.v1.FileChunk;
import dev.troupe.internal.v1.FileKind;
import dev.troupe.internal.v1.GetJobRequest;
import dev.troupe.internal.v1.Job;
import dev.troupe.internal.v1.JobState;
import dev.troupe.internal.v1.Jobs;
import dev.troupe.internal.v1.ListJobsRequest;
import dev.troupe.internal.v1.ListJobsResponse;
import dev.troupe.internal.v1.LogChunk;
import dev.troupe.internal.v1.ReadLogRequest;
import dev.troupe.internal.v1.RemoveJobRequest;
import dev.troupe.internal.v1.RemoveJobResponse;
import dev.troupe.internal.v1.StopJobRequest;
import dev.troupe.internal.v1.SubmitJobRequest;
import dev.troupe.internal.v1.WaitJobRequest;
import dev.troupe.internal.wire.SubmissionRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletionStage;
import java.util.stream.Stream;
import org.apache.pekko.NotUsed;
import org.apache.pekko.stream.Attributes;
import org.apache.pekko.stream.Materializer;
import org.apache.pekko.stream.javadsl.Sink;
import org.apache.pekko.stream.javadsl.SinkQueueWithCancel;
import org.apache.pekko.stream.javadsl.Source;

/** Serves one call of {@code troupe.v1.Jobs}. */
record JobsService(JobOperations jobs, Path scratch, Materializer materializer, RpcCall call) implements Jobs {
    @Override
    public CompletionStage<Job> submitJob(Source<SubmitJobRequest, NotUsed> messages) {
        return call.answer(() -> {
            SinkQueueWithCancel<SubmitJobRequest> parts = messages.runWith(
                    Sink.<SubmitJobRequest>queue().addAttributes(Attributes.inputBuffer(1, 1)), materializer);
            try {
                return RpcMessages.of(new SubmittedParts(parts).start(jobs.cluster(), scratch));
            } finally {
                parts.cancel();
            }
        });
    }

    @Override
    public CompletionStage<Job> getJob(GetJobRequest request) {
        return call.answer(() -> RpcMessages.of(jobs.detail(request.getId()).job()));
    }

    @Override
    public CompletionStage<ListJobsResponse> listJobs(ListJobsRequest request) {
        return call.answer(() -> {
            JobState state = request.getState();
            if (state == JobState.UNRECOGNIZED) {
                throw OperationException.invalid(request.getStateValue() + " is not a JobState");
            }
            Listing listing = ListingKind.JOBS.list(jobs.cluster(), new Filter(null, null, null, null));
            Stream<JobListing.Item> matching = listing.rows().stream()
                    .map(JobListing.Item.class::cast)
                    .filter(job -> state == JobState.JOB_STATE_UNSPECIFIED || state == RpcMessages.stateOf(job))
                    .filter(job ->
                            request.getOwner().isEmpty() || request.getOwner().equals(job.owner()));
            RpcPage<JobListing.Item> page =
                    RpcPage.of("jobs", matching, JobsService::placeOf, request.getPageSize(), request.getPageToken());
            return ListJobsResponse.newBuilder()
                    .addAllJobs(page.rows().stream().map(RpcMessages::of).toList())
                    .setNextPageToken(page.nextToken())
                    .addAllUnreachable(listing.silent())
                    .build();
        });
    }

    private static String placeOf(JobListing.Item job) {
        long startedMs = job.started() == null
                ? Long.MAX_VALUE
                : Instant.parse(job.started()).toEpochMilli();
        return HexFormat.of().toHexDigits(startedMs) + job.key();
    }

    @Override
    public CompletionStage<Job> waitJob(WaitJobRequest request) {
        return call.answer(() -> RpcMessages.of(jobs.await(request.getId())));
    }

    @Override
    public Source<LogChunk, NotUsed> readLog(ReadLogRequest request) {
        return call.stream(out -> {
            if (request.getOffset() < 0) {
                throw OperationException.invalid("'offset' cannot be negative");
            }
            try (SubmittedJob job = jobs.submitted(request.getId())) {
                if (request.getFollow()) {
                    job.waitPatiently(_ -> {});
                }
                boolean whole = job.readLog(request.getOffset(), request.getFollow(), _ -> {}, (_, chunk) -> {
                    if (chunk.bytes().length > 0) {
                        out.send(LogChunk.newBuilder()
                                .setOffset(chunk.offset())
                                .setData(ByteString.copyFrom(chunk.bytes()))
                                .build());
                    }
                    return true;
                });
                if (whole && request.getOffset() == 0) {
                    noteFetched(job, SubmissionRequest.Output.LOG);
                }
            }
        });
    }

    /** A head may delete what has been fetched, so that must not follow from a token that can only read. */
    private void noteFetched(SubmittedJob job, SubmissionRequest.Output output) throws InterruptedException {
        if (call.mayWrite) {
            var _ = job.ask(new SubmissionRequest.Fetched(job.id, output));
        }
    }

    @Override
    public Source<FileChunk, NotUsed> fetchOutput(FetchOutputRequest request) {
        return call.stream(out -> {
            List<String> wanted =
                    request.getPathsList().stream().map(JobUpload::checkPath).toList();
            try (SubmittedJob job = jobs.submitted(request.getId())) {
                boolean ended = job.status().state() != SubmissionRequest.State.RUNNING;
                Map<String, SubmissionRequest.Mode> files = new TreeMap<>(
                        ((SubmissionRequest.Listing) job.ask(new SubmissionRequest.ListFiles(job.id))).files());
                for (String path : wanted) {
                    if (!files.containsKey(path)) {
                        throw OperationException.notFound("the folder of job " + job.label + " has no '" + path + "'");
                    }
                }
                for (Map.Entry<String, SubmissionRequest.Mode> file : files.entrySet()) {
                    if (wanted.isEmpty()
                            || wanted.stream().anyMatch(path -> (file.getKey() + "/").startsWith(path + "/"))) {
                        send(job, file.getKey(), file.getValue(), out);
                    }
                }
                if (ended && wanted.isEmpty() && !files.containsValue(SubmissionRequest.Mode.OTHER)) {
                    noteFetched(job, SubmissionRequest.Output.FILES);
                }
            }
        });
    }

    private static void send(SubmittedJob job, String path, SubmissionRequest.Mode mode, RpcCall.Sender<FileChunk> out)
            throws InterruptedException {
        FileChunk.Builder chunk = FileChunk.newBuilder()
                .setPath(path)
                .setKind(
                        switch (mode) {
                            case FILE -> FileKind.FILE_KIND_FILE;
                            case PROGRAM -> FileKind.FILE_KIND_EXECUTABLE;
                            case FOLDER -> FileKind.FILE_KIND_FOLDER;
                            case OTHER -> FileKind.FILE_KIND_OTHER;
                        });
        if (mode == SubmissionRequest.Mode.FOLDER || mode == SubmissionRequest.Mode.OTHER) {
            out.send(chunk.build());
            return;
        }
        byte[] bytes;
        long offset = 0;
        do {
            bytes = ((SubmissionRequest.Chunk) job.ask(new SubmissionRequest.ReadFile(job.id, path, offset))).bytes();
            out.send(chunk.setData(ByteString.copyFrom(bytes)).build());
            offset += bytes.length;
        } while (bytes.length == SubmissionRequest.CHUNK_BYTES);
    }

    @Override
    public CompletionStage<Job> stopJob(StopJobRequest request) {
        return call.answer(() -> RpcMessages.of(
                jobs.stop(request.getId(), JobOperations.requester(request.getUser(), request.getForce()))));
    }

    @Override
    public CompletionStage<RemoveJobResponse> removeJob(RemoveJobRequest request) {
        return call.answer(() -> {
            var _ = jobs.remove(request.getId(), JobOperations.requester(request.getUser(), request.getForce()));
            return RemoveJobResponse.getDefaultInstance();
        });
    }
}
