package dev.troupe.internal.http;

import dev.troupe.internal.document.Durations;
import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.operations.JobOperations;
import dev.troupe.internal.operations.JobUpload;
import dev.troupe.internal.operations.NodeDrains;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.http.javadsl.model.HttpRequest;
import org.apache.pekko.http.javadsl.model.headers.Location;
import org.apache.pekko.stream.javadsl.FileIO;

record WriteRoutes(String cluster, ActorSystem<?> system, ExecutorService threads, Path scratch) {
    Object submit(HttpCall call) throws IOException, InterruptedException {
        Path jar = Files.createTempFile(scratch, "upload", ".jar");
        try {
            receive(call.request(), jar);
            try (JobUpload upload = new JobUpload(cluster)) {
                String id = upload.startJar(
                                jar,
                                new JobUpload.JarProgram(
                                        call.get("main"), call.get("name"), call.all("arg"), false, null),
                                Map.of(),
                                call.get("user"))
                        .id();
                return Responses.json(201, Map.of("id", id)).addHeader(Location.create(Routes.API + "jobs/" + id));
            }
        } finally {
            Files.deleteIfExists(jar);
        }
    }

    private void receive(HttpRequest request, Path file) throws InterruptedException {
        try {
            request.entity()
                    .withSizeLimit(JobUpload.MOST_JAR_BYTES)
                    .getDataBytes()
                    .runWith(FileIO.toPath(file), system)
                    .toCompletableFuture()
                    .get();
        } catch (ExecutionException e) {
            throw new HttpStatusException(400, "the jar, which may have 1 GiB, has not arrived whole");
        }
    }

    Object stop(HttpCall call) throws InterruptedException {
        JobListing.Item job = new JobOperations(cluster).stop(call.subject(), requester(call));
        return Map.of("id", job.id(), "state", job.state());
    }

    Object remove(HttpCall call) throws InterruptedException {
        return Map.of("removed", new JobOperations(cluster).remove(call.subject(), requester(call)));
    }

    private static SubmissionRequest.Requester requester(HttpCall call) {
        return JobOperations.requester(call.get("user"), call.flag("force"));
    }

    Object drain(HttpCall call) throws InterruptedException {
        String text = call.get("deadline");
        Duration deadline = text == null
                ? NodeDrains.USUAL_DEADLINE
                : Durations.parse(text)
                        .orElseThrow(() -> new HttpStatusException(
                                400, "'" + text + "' is not a time; write it like 500ms, 30s, 10m or 2h"));
        new NodeDrains(cluster, threads).begin(call.subject(), deadline);
        return Responses.json(202, Map.of("draining", call.subject()));
    }

    void beginDrain(String node) throws InterruptedException {
        new NodeDrains(cluster, threads).begin(node, NodeDrains.USUAL_DEADLINE);
    }
}
