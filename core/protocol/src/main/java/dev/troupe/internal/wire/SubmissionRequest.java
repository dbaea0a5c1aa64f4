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
            boolean noCache,
            String owner)
            implements SubmissionRequest {
        /** No class has such a name. */
        private static final String OWN = "troupe ";

        /** Starts one of Troupe's commands, which is told where the folder {@code app} is. */
        public static Start ofCommand(
                String command, String name, List<String> arguments, Map<String, String> env, String owner) {
            return new Start(name, List.of("app"), OWN + command, arguments, env, false, owner);
        }

        /** Returns null unless it was made by {@link #ofCommand}. */
        public @Nullable String command() {
            return mainClass.startsWith(OWN) ? mainClass.substring(OWN.length()) : null;
        }
    }

    /** Like {@link Start}, unless a job has the id already. Without one it gets a random id. */
    record StartDurable(Start start, @Nullable String id) implements SubmissionRequest {}

    /** Starts a durable job that has ended again: with the uploaded code, or without a start with its own. */
    record Resume(JobId job, @Nullable Start start) implements SubmissionRequest {}

    /** Who asks to stop or remove a job, on their own word. Without force they are refused another's. */
    record Requester(String user, boolean force) {}

    record Remove(JobId job, Requester by) implements SubmissionRequest {}

    /** Is refused unless all heads have one storage. */
    record CheckStorage() implements SubmissionRequest {}

    /** From another head, which has written this object. It is refused unless this head's storage has it too. */
    record FindProbe(long probe) implements SubmissionRequest {}

    /** The head is about to stop. It ends its durable jobs' drivers, and leaves their next attempts to the next head. */
    record Suspend() implements SubmissionRequest {}

    /** The head does not stop after all, so its durable jobs go on. */
    record Unsuspend() implements SubmissionRequest {}

    /** Asks for the status of every durable job, which any head knows. */
    record DescribeDurable() implements SubmissionRequest {}

    /** Asks for the status of one job, or of all that are this head's own if none is given. */
    record Describe(@Nullable JobId job) implements SubmissionRequest {}

    record Identify() implements SubmissionRequest {}

    record Stop(JobId job, Requester by) implements SubmissionRequest {}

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

    /** The journal or the storage does not answer just now, so the request may be worth repeating. */
    record Unavailable(String reason) implements Answer {}

    /** The answer is still to come. */
    record Working() implements Answer {}

    record Jobs(List<Status> jobs) implements Answer {
        @Override
        public int weight() {
            return 1024 * (1 + jobs.size());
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

    /**
     * A submitted job. The code and the end mean nothing while it runs.
     *
     * @param id what requests call it, which for a durable job with a name is made from that
     * @param owner null if the release that started it did not note one
     * @param pid its driver's; zero unless that runs
     */
    record Status(
            JobId id,
            String name,
            State state,
            int code,
            long startedMs,
            long endedMs,
            @Nullable String owner,
            String command,
            long pid,
            @Nullable DurableJob durable) {
        public static Status of(JobId key, DurableJob job) {
            DurableJob.End end = job.end();
            DurableJob.Attempt attempt = job.attempt();
            return new Status(
                    key,
                    job.program().name(),
                    job.state(),
                    end == null ? 0 : end.code(),
                    job.origin().startedMs(),
                    end == null ? 0 : end.endedMs(),
                    job.origin().owner(),
                    job.program().command(),
                    attempt == null ? 0 : attempt.pid(),
                    job);
        }

        /** Returns its id as users know it. */
        public String label() {
            return durable == null ? id.toString() : durable.origin().id();
        }

        /** Returns the job of its latest attempt. */
        public JobId job() {
            return durable == null || durable.tries().attempts() == 0
                    ? id
                    : durable.latest().job();
        }
    }
}
