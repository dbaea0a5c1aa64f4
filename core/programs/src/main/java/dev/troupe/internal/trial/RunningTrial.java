package dev.troupe.internal.trial;

import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.Cluster;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.session.TrialClient;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.internal.worker.WorkerMain;
import dev.troupe.tune.Params;
import dev.troupe.tune.Trial;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The trial that a function is given. Any of the function's threads may use it. */
final class RunningTrial implements Trial {
    private static final int MOST_METRICS = 1000;
    private static final int LONGEST_NAME = 1000;

    private final TrialTask task;
    private final @Nullable Blob restored;
    private final TrialClient line;
    private final OutputSender output;

    private volatile int iteration;
    private volatile boolean halted;
    private long sinceNanos = System.nanoTime();
    private volatile @Nullable Path scratch;
    private @Nullable Path unpacked;

    /** Ends the function. It is no exception, so that a handler for the function's own failures lets it pass. */
    private static final class Halt extends Error {
        private static final long serialVersionUID = 1;

        Halt(String trial) {
            super(trial + " is not to go on; let this error pass", null, false, false);
        }
    }

    RunningTrial(TrialTask task, @Nullable Blob restored, TrialClient line) {
        this.task = task;
        this.restored = restored;
        this.line = line;
        output = new OutputSender(task.id(), line);
        line.copyOutputTo(output::add);
        iteration = task.iteration();
    }

    @Override
    public String id() {
        return task.id().name();
    }

    @Override
    public Params params() {
        return task.params();
    }

    @Override
    public int iteration() {
        return iteration;
    }

    @Override
    public void report(Map<String, ? extends Number> metrics) {
        send(checked(metrics), null, false);
    }

    @Override
    public void report(Map<String, ? extends Number> metrics, Object checkpoint) {
        List<TrialUpdate.Metric> checked = checked(metrics);
        if (requireNonNull(checkpoint, "checkpoint") instanceof Path path && Files.isDirectory(path)) {
            throw new IllegalArgumentException(
                    "this would keep only the name of " + path + "; use reportDirectory to keep what is in it");
        }
        Encoded value = line.codec().encode(checkpoint);
        if (!value.handles().isEmpty()) {
            throw new SerializationException(
                    "a checkpoint outlives its job, so it cannot contain a ref, an actor, a group or the cluster");
        }
        send(checked, line.put(value.parts()), false);
    }

    @Override
    public synchronized void reportDirectory(Map<String, ? extends Number> metrics, Path folder) {
        List<TrialUpdate.Metric> checked = checked(metrics);
        Ref<Blob> packed;
        try (Arena arena = Arena.ofShared()) {
            Path zip = scratch().resolve("checkpoint.zip");
            FolderZip.pack(folder, zip);
            packed = Cluster.current().put(ValueCodec.blobOf(zip, arena));
            Files.delete(zip);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot keep the checkpoint " + folder + ": " + e.getMessage(), e);
        }
        send(checked, packed, true);
    }

    private List<TrialUpdate.Metric> checked(Map<String, ? extends Number> metrics) {
        if (halted) {
            throw new Halt(id());
        }
        if (metrics.size() > MOST_METRICS) {
            throw new IllegalArgumentException(
                    "a report may have " + MOST_METRICS + " metrics, but has " + metrics.size());
        }
        List<TrialUpdate.Metric> checked = new ArrayList<>();
        metrics.forEach((name, value) -> {
            if (name == null || value == null || name.length() > LONGEST_NAME) {
                throw new IllegalArgumentException("a metric needs a value and a name of at most " + LONGEST_NAME
                        + " characters, but is " + name + "=" + value);
            }
            checked.add(new TrialUpdate.Metric(name, value.doubleValue()));
        });
        // Map.of has another order in each JVM, and the tables' columns should not.
        checked.sort(Comparator.comparing(TrialUpdate.Metric::name));
        return checked;
    }

    private synchronized void send(List<TrialUpdate.Metric> metrics, @Nullable Ref<Blob> checkpoint, boolean folder) {
        long tookMs = (System.nanoTime() - sinceNanos) / 1_000_000;
        output.flush();
        JobReply verdict;
        try {
            verdict = line.report(
                    checkpoint, id -> new TrialUpdate.Report(task.id(), task.attempt(), metrics, tookMs, id, folder));
        } finally {
            if (checkpoint != null) {
                checkpoint.release();
            }
        }
        if (verdict instanceof JobReply.Refused refused) {
            throw new ObjectLostException("the checkpoint did not reach the driver: " + refused.reason());
        }
        iteration = iteration() + 1;
        sinceNanos = System.nanoTime();
        if (verdict instanceof JobReply.Halt) {
            halted = true;
            throw new Halt(id());
        }
    }

    @Override
    public <T> Optional<T> checkpoint(Class<T> type) {
        if (restored == null) {
            return Optional.empty();
        }
        Checkpoints.expect(false, task.folder());
        return Optional.of(Checkpoints.valueOf(restored, type, line.codec()));
    }

    @Override
    public synchronized Optional<Path> checkpointDirectory() {
        if (restored == null) {
            return Optional.empty();
        }
        Checkpoints.expect(true, task.folder());
        try {
            if (unpacked == null) {
                Path folder = Files.createTempDirectory(scratch(), "checkpoint");
                FolderZip.unpack(restored, folder, false);
                unpacked = folder;
            }
            return Optional.of(unpacked);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot unpack the checkpoint: " + e.getMessage(), e);
        }
    }

    private Path scratch() throws IOException {
        Path folder = scratch;
        if (folder == null) {
            folder = Files.createTempDirectory(Files.createDirectories(WorkerMain.scratch()), "trial");
            scratch = folder;
        }
        return folder;
    }

    /** Returns whether it is the run that has ended, and not this attempt. */
    boolean awaitRunEnd() {
        return line.report(null, _ -> new TrialUpdate.Report(task.id(), RunEnd.WATCH, List.of(), 0, null, false))
                instanceof JobReply.Halt;
    }

    boolean isHalted() {
        return halted;
    }

    /** A thread that the function has left behind can report no more. */
    void close() {
        halted = true;
        output.close();
        Path folder = scratch;
        if (folder != null) {
            ScratchFolders.delete(folder);
        }
    }
}
