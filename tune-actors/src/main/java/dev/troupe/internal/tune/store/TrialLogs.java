package dev.troupe.internal.tune.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.Blob;
import dev.troupe.internal.tune.core.Checkpoint;
import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.Fact;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.function.Consumer;

/** Appends to each trial's log what it prints, and what happens to it. Any thread may call it. */
public final class TrialLogs {
    static final String NAME = "trial.log";

    private final Path root;
    private final Consumer<String> changed;

    TrialLogs(Path root, Consumer<String> changed) {
        this.root = root;
        this.changed = changed;
    }

    public void printed(String trial, Blob output) throws IOException {
        try (InputStream in = output.open()) {
            append(trial, in.readAllBytes());
        }
    }

    public void launched(ExperimentEffect.Launch launch) throws IOException {
        Checkpoint from = launch.from();
        note(
                launch.desired().trial().name(),
                "starts with " + launch.params()
                        + (from == null ? "" : " from " + from.name() + ", after iteration " + from.iteration()));
    }

    void happened(Fact fact) throws IOException {
        switch (fact) {
            case Fact.Failed failed ->
                note(failed.trial(), "an attempt has failed: " + failed.error().strip());
            case Fact.Paused paused -> note(paused.trial(), "paused");
            case Fact.Exploited exploit -> note(exploit.trial(), "takes the checkpoint of " + exploit.donor());
            case Fact.Ended ended ->
                note(
                        ended.trial(),
                        ended.status().name().toLowerCase(Locale.ROOT)
                                + (ended.error() == null ? "" : ": " + ended.error()));
            case Fact.Added _, Fact.Reported _, Fact.Resumed _, Fact.Learnt _, Fact.Stalled _ -> {}
        }
    }

    private void note(String trial, String text) throws IOException {
        append(
                trial,
                ("[troupe " + Instant.now().truncatedTo(ChronoUnit.SECONDS) + "] " + text + "\n").getBytes(UTF_8));
    }

    private void append(String trial, byte[] bytes) throws IOException {
        // Unlike a channel, a stream is not closed by the interrupt that ends a run.
        try (OutputStream out =
                new FileOutputStream(root.resolve(trial).resolve(NAME).toFile(), true)) {
            out.write(bytes);
        }
        changed.accept(trial);
    }
}
