package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.TroupeException;
import dev.troupe.internal.connect.HeadTimeout;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A submitted job, as a client follows it: on its own head or, if it is durable, on any. Every request is safe to repeat, and is,
 * while heads die and start again.
 */
public final class SubmittedJob implements AutoCloseable {
    public static final Duration LOOK_EVERY = Duration.ofMillis(100);

    private static final Duration HEAD_MAY_BE_AWAY = HeadTimeout.withoutHead();

    /** A head change is over by then, and is not worth a word. */
    private static final Duration WORTH_TELLING = Duration.ofSeconds(10);

    public final JobId id;
    public final String label;
    public final boolean durable;

    /** The one in use comes first. */
    private final SequencedSet<String> heads = new LinkedHashSet<>();

    private @Nullable SubmissionClient line;
    private @Nullable Consumer<String> whileWaiting;
    private @Nullable NodeId lastSeenOn;

    private SubmittedJob(SubmissionRequest.Status status, String head, Collection<String> others) {
        id = status.id();
        label = status.label();
        durable = status.durable() != null;
        heads.add(head);
        if (durable) {
            heads.addAll(others);
        }
    }

    public static SubmittedJob find(String cluster, String text) throws InterruptedException {
        return lookUp(cluster, text)
                .orElseThrow(() -> new TroupeException(
                        "no head has a submitted job " + Excerpt.of(text.strip()) + "; see 'troupe list jobs'"));
    }

    /** Returns nothing only if every head has said so. */
    public static Optional<SubmittedJob> lookUp(String cluster, String text) throws InterruptedException {
        JobId id;
        try {
            id = JobIds.keyOf(text.strip());
        } catch (IllegalArgumentException e) {
            throw new TroupeException(e.getMessage() + "; see 'troupe list jobs'", e);
        }
        List<String> silent = new ArrayList<>();
        Map<String, NodeStatus> heads = Heads.of(cluster);
        // One that is out of reach may take long to fail.
        for (String head : heads.keySet().stream()
                .sorted(Comparator.comparing(
                        each -> !requireNonNull(heads.get(each)).reachable()))
                .toList()) {
            try (SubmissionClient line = SubmissionClient.open(head)) {
                for (SubmissionRequest.Status status :
                        ((SubmissionRequest.Jobs) line.ask(new SubmissionRequest.Describe(id))).jobs()) {
                    if (status.label().equals(text.strip())
                            || JobId.parse(text.strip()).isPresent()) {
                        return Optional.of(new SubmittedJob(status, head, heads.keySet()));
                    }
                }
            } catch (IOException e) {
                silent.add(head + " (" + e.getMessage() + ")");
            }
        }
        if (!silent.isEmpty()) {
            throw new TroupeException("no head has a submitted job " + text.strip() + ", but these did not answer: "
                    + String.join(", ", silent));
        }
        return Optional.empty();
    }

    /** Returns the job of a durable job's latest attempt, by the id that users know. Any other job's id stands for itself. */
    public static Optional<JobId> latestAttempt(String cluster, String text) throws InterruptedException {
        try (SubmittedJob job = lookUp(cluster, text).orElse(null)) {
            return job == null
                    ? JobId.parse(text.strip())
                    : Optional.of(job.status().job());
        } catch (ClusterUnavailableException e) {
            throw e;
        } catch (TroupeException _) {
            // What the ledger knows of a job does not depend on every head.
            return JobId.parse(text.strip());
        }
    }

    /** From now on a request waits for the heads, or for a durable job's storage, and this is told why if that takes long. */
    public void waitPatiently(Consumer<String> listener) {
        whileWaiting = listener;
    }

    /** Returns the address of the head that answered last. */
    public String head() {
        return heads.getFirst();
    }

    public SubmissionRequest.Answer ask(SubmissionRequest request) throws InterruptedException {
        long began = System.nanoTime();
        boolean told = false;
        for (int failures = 1; ; failures++) {
            try {
                line = line == null ? SubmissionClient.open(head()) : line;
                return line.ask(request);
            } catch (IOException e) {
                close();
                heads.addLast(heads.removeFirst());
                Duration waited = Duration.ofNanos(System.nanoTime() - began);
                if (failures % heads.size() != 0) {
                    continue;
                }
                if (durable && whileWaiting == null) {
                    throw new ClusterUnavailableException("job " + label + " is out of reach: " + e.getMessage(), e);
                }
                if (waited.compareTo(HEAD_MAY_BE_AWAY) > 0) {
                    throw new TroupeException(
                            (durable
                                            ? "job " + label + " has been out of reach (" + e.getMessage() + ")"
                                            : "the head of job " + label + " at " + head() + " has not answered")
                                    + " for " + HEAD_MAY_BE_AWAY.toSeconds() + " s; ask again once it is back",
                            e);
                }
                if (durable && whileWaiting != null && !told && waited.compareTo(WORTH_TELLING) > 0) {
                    told = true;
                    whileWaiting.accept("waiting for job " + label + ", which is out of reach: " + e.getMessage());
                }
                Thread.sleep(LOOK_EVERY.multipliedBy(5));
            }
        }
    }

    public SubmissionRequest.Status status(SubmissionRequest request) throws InterruptedException {
        SubmissionRequest.Status status = ((SubmissionRequest.Jobs) ask(request))
                .jobs().stream()
                        .findFirst()
                        .orElseThrow(() -> new TroupeException("job " + label + " has been removed"));
        DurableJob.Attempt attempt =
                status.durable() == null ? null : status.durable().attempt();
        if (whileWaiting != null && attempt != null && !attempt.head().equals(lastSeenOn)) {
            lastSeenOn = attempt.head();
            learnHeads();
        }
        return status;
    }

    public interface LogReader {
        /** Takes a chunk, which may be empty or begin later than was asked for. Returns whether it wants more. */
        boolean take(long askedFor, SubmissionRequest.Chunk chunk) throws InterruptedException;
    }

    /**
     * Reads the log to its present end or, if it follows, to the job's. Returns whether there will never be more.
     *
     * @param seen is told the job's status whenever that is asked for
     */
    public boolean readLog(long from, boolean follow, Consumer<SubmissionRequest.Status> seen, LogReader reader)
            throws InterruptedException {
        long offset = from;
        // The log is whole before the outcome is written, so one more pass after seeing that gets all of it.
        boolean ended = hasEnded(seen);
        while (true) {
            SubmissionRequest.Chunk chunk = (SubmissionRequest.Chunk) ask(new SubmissionRequest.ReadLog(id, offset));
            if (!reader.take(offset, chunk)) {
                return false;
            }
            offset = chunk.offset() + chunk.bytes().length;
            if (chunk.bytes().length == 0 && (ended || !follow)) {
                return ended;
            } else if (chunk.bytes().length == 0) {
                ended = hasEnded(seen);
                Thread.sleep(ended ? Duration.ZERO : LOOK_EVERY);
            }
        }
    }

    private boolean hasEnded(Consumer<SubmissionRequest.Status> seen) throws InterruptedException {
        SubmissionRequest.Status status = status();
        seen.accept(status);
        return status.state() != SubmissionRequest.State.RUNNING;
    }

    /** A long job may outlive all the heads that were up when this client began. */
    private void learnHeads() {
        try {
            heads.addAll(Heads.of(head()).keySet());
        } catch (TroupeException _) {
            lastSeenOn = null;
        }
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
