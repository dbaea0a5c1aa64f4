package dev.troupe.internal.submitted;

import dev.troupe.TroupeException;
import dev.troupe.internal.connect.HeadTimeout;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A job on the head that it was submitted to. Every request is safe to repeat, and is, while that head restarts. */
public final class SubmittedJob implements AutoCloseable {
    public static final Duration LOOK_EVERY = Duration.ofMillis(100);

    private static final Duration HEAD_MAY_BE_AWAY = HeadTimeout.withoutHead();

    public final JobId id;
    private final String head;
    private @Nullable SubmissionClient line;

    private SubmittedJob(JobId id, String head) {
        this.id = id;
        this.head = head;
    }

    public static SubmittedJob find(String cluster, String text) throws InterruptedException {
        JobId id = JobId.parse(text.strip())
                .orElseThrow(
                        () -> new TroupeException("'" + text + "' is not the id of a job; see 'troupe list jobs'"));
        List<String> silent = new ArrayList<>();
        for (String head : Heads.of(cluster).keySet()) {
            try (SubmissionClient line = SubmissionClient.open(head)) {
                if (!((SubmissionRequest.Jobs) line.ask(new SubmissionRequest.Describe(id)))
                        .jobs()
                        .isEmpty()) {
                    return new SubmittedJob(id, head);
                }
            } catch (IOException e) {
                silent.add(head);
            }
        }
        throw new TroupeException("no head has a submitted job " + id
                + (silent.isEmpty()
                        ? "; see 'troupe list jobs'"
                        : ", but these did not answer: " + String.join(", ", silent)));
    }

    public SubmissionRequest.Answer ask(SubmissionRequest request) throws InterruptedException {
        for (long began = System.nanoTime(); ; Thread.sleep(LOOK_EVERY.multipliedBy(5))) {
            try {
                line = line == null ? SubmissionClient.open(head) : line;
                return line.ask(request);
            } catch (IOException e) {
                close();
                if (System.nanoTime() - began > HEAD_MAY_BE_AWAY.toNanos()) {
                    throw new TroupeException(
                            "the head of job " + id + " at " + head + " has not answered for "
                                    + HEAD_MAY_BE_AWAY.toSeconds() + " s; ask again once it is back",
                            e);
                }
            }
        }
    }

    public SubmissionRequest.Status status(SubmissionRequest request) throws InterruptedException {
        return ((SubmissionRequest.Jobs) ask(request))
                .jobs().stream()
                        .findFirst()
                        .orElseThrow(() -> new TroupeException("the head at " + head + " no longer has job " + id));
    }

    public SubmissionRequest.Status status() throws InterruptedException {
        return status(new SubmissionRequest.Describe(id));
    }

    @Override
    public void close() {
        if (line != null) {
            line.close();
        }
        line = null;
    }
}
