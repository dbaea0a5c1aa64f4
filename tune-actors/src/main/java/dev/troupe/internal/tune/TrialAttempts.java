package dev.troupe.internal.tune;

import dev.troupe.Blob;
import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.ObjectLostException;
import dev.troupe.Ref;
import dev.troupe.Submitter;
import dev.troupe.TaskBuilder;
import dev.troupe.TaskFailedException;
import dev.troupe.TroupeException;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.codec.FunctionSnapshot;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.session.TrialClient;
import dev.troupe.internal.trial.FolderZip;
import dev.troupe.internal.trial.TrialTask;
import dev.troupe.internal.tune.core.Checkpoint;
import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.ExperimentEvent;
import dev.troupe.internal.tune.store.ExperimentDirectory;
import dev.troupe.internal.wire.DesiredTrialState;
import dev.troupe.tune.Trainable;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Runs trials' functions as tasks, and tells how each has ended. */
final class TrialAttempts {
    private static final int LONGEST_ERROR = 16_000;

    private final FunctionSnapshot function;
    private final Cluster cluster;
    private final TrialClient line;
    private final TaskBuilder tasks;
    private final ExperimentDirectory directory;
    private final Executor disk;
    private final Consumer<ExperimentEvent.Finished> events;
    private final Map<String, Ref<Void>> running = new ConcurrentHashMap<>();

    TrialAttempts(
            Trainable function,
            Cluster cluster,
            TaskBuilder tasks,
            ExperimentDirectory directory,
            Executor disk,
            Consumer<ExperimentEvent.Finished> events) {
        this.cluster = cluster;
        this.tasks = tasks;
        this.directory = directory;
        this.disk = disk;
        this.events = events;
        line = new TrialClient(cluster);
        this.function = line.codec().snapshot(function);
    }

    /** The trial decides on retries, as each attempt needs the latest checkpoint. */
    static TaskBuilder builder(ExperimentOptions options, Cluster cluster) {
        TaskBuilder tasks =
                cluster.task().cpus(0).resources(options.bundles.getFirst()).retries(0);
        for (Map.Entry<String, String> variable : options.env.entrySet()) {
            tasks = tasks.env(variable.getKey(), variable.getValue());
        }
        return tasks;
    }

    void launch(ExperimentEffect.Launch launch) {
        Checkpoint from = launch.from();
        if (from == null) {
            submit(launch, null);
            return;
        }
        disk.execute(() -> {
            try {
                Ref<Blob> checkpoint = store(launch.desired().trial().name(), from);
                submit(launch, checkpoint);
                checkpoint.release();
            } catch (IOException | RuntimeException e) {
                finish(
                        launch,
                        ExperimentEvent.Ending.THREW,
                        "cannot start from " + from.name() + ": " + e.getMessage());
            }
        });
    }

    private Ref<Blob> store(String trial, Checkpoint checkpoint) throws IOException {
        Path file = checkpoint.folder() ? directory.draft(trial + ".zip") : directory.contentOf(trial, checkpoint);
        try (Arena arena = Arena.ofShared()) {
            if (checkpoint.folder()) {
                FolderZip.pack(directory.contentOf(trial, checkpoint), file);
            }
            return cluster.put(ValueCodec.blobOf(file, arena));
        } finally {
            if (checkpoint.folder()) {
                Files.deleteIfExists(file);
            }
        }
    }

    private void submit(ExperimentEffect.Launch launch, @Nullable Ref<Blob> checkpoint) {
        function.send(copy -> {
            submit((Trainable) copy, launch, checkpoint);
            return copy;
        });
    }

    private void submit(Trainable copy, ExperimentEffect.Launch launch, @Nullable Ref<Blob> checkpoint) {
        DesiredTrialState desired = launch.desired();
        String trial = desired.trial().name();
        Checkpoint from = launch.from();
        TrialTask task = new TrialTask(
                copy,
                desired.trial(),
                desired.counts().attempts(),
                launch.params(),
                from == null ? 0 : from.iteration(),
                from != null && from.folder());
        TaskBuilder placed =
                tasks.named(trial).in(line.handleOf(desired.group()).bundle(0));
        Submitter submitter = desired.counts().isolated() ? placed.isolated() : placed;
        Ref<Void> attempt = checkpoint == null ? submitter.run(task) : submitter.run(task, checkpoint);
        running.put(trial, attempt);
        line.whenDone(attempt, () -> {
            running.remove(trial, attempt);
            judge(launch, attempt);
        });
    }

    private void judge(ExperimentEffect.Launch launch, Ref<Void> attempt) {
        try {
            attempt.get();
            finish(launch, ExperimentEvent.Ending.RETURNED, "");
        } catch (TaskFailedException e) {
            Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
            finish(
                    launch,
                    cause instanceof ObjectLostException
                            ? ExperimentEvent.Ending.DEPRIVED
                            : ExperimentEvent.Ending.THREW,
                    describe(cause));
        } catch (WorkerLostException e) {
            finish(
                    launch,
                    ExperimentEvent.Ending.DIED,
                    String.valueOf(e.getMessage()).replace(", and has retries(0)", ""));
        } catch (CancelledException | ObjectLostException | UnschedulableException | ClusterUnavailableException e) {
            finish(launch, ExperimentEvent.Ending.DEPRIVED, describe(e));
        } catch (TroupeException e) {
            finish(launch, ExperimentEvent.Ending.THREW, describe(e));
        }
    }

    private static String describe(Throwable error) {
        if (error instanceof TroupeException && error.getCause() == null) {
            return String.valueOf(error.getMessage());
        }
        StringWriter text = new StringWriter();
        error.printStackTrace(new PrintWriter(text));
        return text.toString()
                .lines()
                .filter(each -> !each.startsWith("\tat dev.troupe.internal."))
                .collect(Collectors.joining("\n"));
    }

    private void finish(ExperimentEffect.Launch launch, ExperimentEvent.Ending ending, String error) {
        DesiredTrialState desired = launch.desired();
        String kept = error.length() > LONGEST_ERROR ? error.substring(0, LONGEST_ERROR) + "…" : error;
        events.accept(new ExperimentEvent.Finished(
                desired.trial().name(), desired.counts().attempts(), ending, kept));
    }

    void cancel(String trial) {
        Ref<Void> attempt = running.remove(trial);
        if (attempt != null) {
            attempt.cancel();
        }
    }

    /** Waits at most so long for the attempts to end by themselves. An interrupt ends the wait. */
    void awaitAll(Duration patience) {
        List<Ref<Void>> all = List.copyOf(running.values());
        CountDownLatch left = new CountDownLatch(all.size());
        all.forEach(attempt -> line.whenDone(attempt, left::countDown));
        try {
            var _ = left.await(patience.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    void cancelAll() {
        List.copyOf(running.keySet()).forEach(this::cancel);
    }
}
