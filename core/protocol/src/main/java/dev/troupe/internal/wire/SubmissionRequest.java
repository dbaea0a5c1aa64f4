package dev.troupe.internal.wire;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a client asks a head about the jobs that were submitted to it. Each is answered once, in order. */
@SuppressWarnings("ArrayRecordComponent") // Chunks are passed on, never changed or compared.
public sealed interface SubmissionRequest extends Message {
    int CHUNK_BYTES = 256 * 1024;

    /** Adds to a file of the job that this link is about to start. Paths start with {@code work/} or {@code app/}. */
    record Upload(String path, Mode mode, byte[] bytes) implements SubmissionRequest {
        @Override
        public int weight() {
            return 64 + path.length() + bytes.length;
        }
    }

    enum Mode {
        FOLDER,
        FILE,
        PROGRAM,
        /** A link, a pipe, or a file whose name is not text, which is not copied. */
        OTHER
    }

    /** Starts a driver in the uploaded folder. The class path is relative to the job's folder; with none, the driver is {@code troupe tune}. */
    record Start(
            String name,
            List<String> classPath,
            String mainClass,
            List<String> arguments,
            Map<String, String> env,
            boolean noCache)
            implements SubmissionRequest {}

    /** Asks for the status of one job, or of all if none is given. */
    record Describe(@Nullable JobId job) implements SubmissionRequest {}

    record Identify() implements SubmissionRequest {}

    record Stop(JobId job) implements SubmissionRequest {}

    record ReadLog(JobId job, long offset) implements SubmissionRequest {}

    /** Answered with an empty chunk at the end of the log. */
    record LogEnd(JobId job) implements SubmissionRequest {}

    record ListFiles(JobId job) implements SubmissionRequest {}

    record ReadFile(JobId job, String path, long offset) implements SubmissionRequest {}

    /** The client has the whole of this output of a job that has ended. */
    record Fetched(JobId job, Output output) implements SubmissionRequest {}

    enum Output {
        LOG,
        FILES
    }

    sealed interface Answer extends Message {}

    record Done() implements Answer {}

    record Head(NodeId node) implements Answer {}

    record Refused(String reason) implements Answer {}

    record Jobs(List<Status> jobs) implements Answer {
        @Override
        public int weight() {
            return 256 * (1 + jobs.size());
        }
    }

    /** Bytes from the given offset, which is later than the one asked for if the log has been rotated. */
    record Chunk(long offset, byte[] bytes) implements Answer {
        @Override
        public int weight() {
            return 64 + bytes.length;
        }
    }

    record Listing(Map<String, Mode> files) implements Answer {
        @Override
        public int weight() {
            return 128 * (1 + files.size());
        }
    }

    enum State {
        RUNNING,
        SUCCEEDED,
        FAILED,
        STOPPED;

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** A submitted job. The code and the end mean nothing while it runs. */
    record Status(JobId id, String name, State state, int code, long startedMs, long endedMs) {}
}
