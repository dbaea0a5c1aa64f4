package dev.troupe.internal.cli;

import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.submitted.SubmittedJob;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Copies the logs and folders of a head's submitted jobs to this machine, before that head's disk is deleted. */
final class JobRescue {
    private JobRescue() {}

    /** Returns what would go with the head's disk, and cannot be copied. */
    static Optional<String> uncopyable(
            List<QueryResult.KindRow> kinds, List<NodeStatus.Obligation> obligations, boolean storedElsewhere) {
        if (!kinds.isEmpty() && !storedElsewhere) {
            return Optional.of("its entities are stored on the head's disk");
        }
        return obligations.stream()
                .filter(each -> each.kind() == NodeStatus.Kind.ACTOR)
                .filter(each ->
                        kinds.stream().noneMatch(kind -> kind.jobs().stream().anyMatch(job -> job.equals(each.job()))))
                .findFirst()
                .map(actor -> "job " + actor.job() + " has an actor, whose state cannot be kept");
    }

    /** Each job gets a folder by its id, with {@code log} and {@code files}. */
    static void copyAll(String head, Path target) throws IOException, InterruptedException {
        Set<JobId> ids = new LinkedHashSet<>();
        try (SubmissionClient line = SubmissionClient.open(head)) {
            for (SubmissionRequest request :
                    List.of(new SubmissionRequest.Describe(null), new SubmissionRequest.DescribeDurable())) {
                ((SubmissionRequest.Jobs) line.ask(request)).jobs().forEach(status -> ids.add(status.id()));
            }
        }
        for (JobId id : ids) {
            try (SubmittedJob job = SubmittedJob.find(head, id.toString())) {
                copy(
                        job,
                        Home.create(target.resolve(id.toString()))
                                .toAbsolutePath()
                                .normalize());
            }
        }
        if (!ids.isEmpty()) {
            System.err.println("troupe: the submitted jobs' logs and folders are in " + target);
        }
    }

    private static void copy(SubmittedJob job, Path folder) throws IOException, InterruptedException {
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        var _ = job.readLog(0, false, _ -> {}, (_, chunk) -> {
            log.writeBytes(chunk.bytes());
            return true;
        });
        Files.write(folder.resolve("log"), log.toByteArray());
        // A durable job's folder is stored only at its end.
        if (!job.durable || job.status().state() != SubmissionRequest.State.RUNNING) {
            JobFileTransfer.download(job, Files.createDirectories(folder.resolve("files")));
        }
    }
}
