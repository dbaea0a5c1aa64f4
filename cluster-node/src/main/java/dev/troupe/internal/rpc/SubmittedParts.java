package dev.troupe.internal.rpc;

import dev.troupe.internal.listing.JobListing;
import dev.troupe.internal.operations.JobUpload;
import dev.troupe.internal.operations.OperationException;
import dev.troupe.internal.v1.FileChunk;
import dev.troupe.internal.v1.JavaProgram;
import dev.troupe.internal.v1.JobSpec;
import dev.troupe.internal.v1.SubmitJobRequest;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.apache.pekko.stream.javadsl.SinkQueueWithCancel;
import org.jspecify.annotations.Nullable;

/**
 * The messages of one {@code SubmitJob}. Files go on to the head as they come, and the jar is checked here first. The spec comes
 * last because Pekko ends a stream whose connection has closed just as it ends one that is whole.
 */
record SubmittedParts(SinkQueueWithCancel<SubmitJobRequest> messages) {
    JobListing.Item start(String cluster, Path scratch) throws IOException, InterruptedException {
        Path jar = Files.createTempFile(scratch, "upload", ".jar");
        try (JobUpload upload = new JobUpload(cluster)) {
            JobSpec spec = receive(upload, jar);
            if (next().isPresent()) {
                throw specComesLast();
            } else if (spec.hasJava()) {
                JavaProgram java = spec.getJava();
                JobUpload.JarProgram program = new JobUpload.JarProgram(
                        given(java.getMainClass()),
                        given(java.getName()),
                        java.getArgsList(),
                        java.getDurable(),
                        given(java.getId()));
                return upload.startJar(jar, program, spec.getEnvMap(), spec.getUser());
            } else if (!spec.hasCommand()) {
                throw OperationException.invalid("the spec must have 'java' or 'command'");
            } else if (Files.size(jar) > 0) {
                throw OperationException.invalid("a command has no jar_chunk; send its files in file_chunk");
            }
            return upload.startCommand(spec.getCommand().getArgvList(), spec.getEnvMap(), spec.getUser());
        } finally {
            Files.deleteIfExists(jar);
        }
    }

    private Optional<SubmitJobRequest> next() throws InterruptedException {
        return RpcCall.await(messages.pull());
    }

    private static OperationException specComesLast() {
        return OperationException.invalid("the last message, and no other, must have the job's spec");
    }

    private JobSpec receive(JobUpload upload, Path jar) throws IOException, InterruptedException {
        long jarBytes = 0;
        try (OutputStream out = Files.newOutputStream(jar)) {
            while (true) {
                SubmitJobRequest part = next().orElseThrow(SubmittedParts::specComesLast);
                jarBytes += part.getJarChunk().size();
                if (part.hasSpec()) {
                    return part.getSpec();
                } else if (part.hasFileChunk()) {
                    FileChunk chunk = part.getFileChunk();
                    upload.add(chunk.getPath(), modeOf(chunk), chunk.getData().newInput());
                } else if (!part.hasJarChunk()) {
                    throw OperationException.invalid("each message must have a spec, a jar_chunk or a file_chunk");
                } else if (jarBytes > JobUpload.MOST_JAR_BYTES) {
                    throw OperationException.invalid("the jar may have 1 GiB");
                } else {
                    part.getJarChunk().writeTo(out);
                }
            }
        }
    }

    private static SubmissionRequest.Mode modeOf(FileChunk chunk) {
        return switch (chunk.getKind()) {
            case FILE_KIND_UNSPECIFIED, FILE_KIND_FILE -> SubmissionRequest.Mode.FILE;
            case FILE_KIND_EXECUTABLE -> SubmissionRequest.Mode.PROGRAM;
            case FILE_KIND_FOLDER -> SubmissionRequest.Mode.FOLDER;
            case FILE_KIND_OTHER, UNRECOGNIZED ->
                throw OperationException.invalid("'" + chunk.getPath() + "' must be a file or a folder");
        };
    }

    private static @Nullable String given(String field) {
        return field.isEmpty() ? null : field;
    }
}
