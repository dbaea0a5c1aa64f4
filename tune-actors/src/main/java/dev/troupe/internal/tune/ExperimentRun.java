package dev.troupe.internal.tune;

import dev.troupe.CancelledException;
import dev.troupe.Cluster;
import dev.troupe.ClusterUnavailableException;
import dev.troupe.TaskBuilder;
import dev.troupe.TroupeException;
import dev.troupe.UnschedulableException;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.program.ProgramTrainable;
import dev.troupe.internal.session.TrialClient;
import dev.troupe.internal.trial.OutputSender;
import dev.troupe.internal.trial.RunEnd;
import dev.troupe.internal.tune.core.ExperimentCore;
import dev.troupe.internal.tune.core.ExperimentEffect;
import dev.troupe.internal.tune.core.ExperimentEvent;
import dev.troupe.internal.tune.core.ExperimentSettings;
import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.core.Fact;
import dev.troupe.internal.tune.core.TrialState;
import dev.troupe.internal.tune.store.EarlierExperiment;
import dev.troupe.internal.tune.store.ExperimentDirectory;
import dev.troupe.internal.tune.store.ExperimentPlace;
import dev.troupe.internal.tune.store.Header;
import dev.troupe.internal.tune.store.Recipe;
import dev.troupe.internal.tune.view.ExperimentSummary;
import dev.troupe.internal.tune.view.Overview;
import dev.troupe.internal.tune.view.Progress;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.TrialId;
import dev.troupe.internal.wire.TrialUpdate;
import dev.troupe.tune.Results;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The shell around an Experiment core. The thread that called {@code run} feeds it, so a user's searcher runs there too. */
final class ExperimentRun {
    private static final Duration SUMMARY_EVERY = Duration.ofSeconds(30);
    private static final Duration SHOW_EVERY = Duration.ofSeconds(1);
    private static final int DISK_THREADS = 4;
    private static final AtomicInteger UNNAMED = new AtomicInteger();

    private final ExperimentOptions options;
    private final TrialClient line;
    private final ExperimentDirectory directory;
    private final ExperimentState state;
    private final ExperimentCore core;
    private final TrialAttempts attempts;
    private final Recipe recipe;
    /** What this run has learnt from another experiment, and has yet to record. */
    private final List<Fact> lessons;

    private final long number;
    private final String name;
    private final long beganNanos = System.nanoTime();

    private final BlockingQueue<Action> inbox = new LinkedBlockingQueue<>();

    /** Checkpoints are fetched and stored here, so that a large one holds up no other trial. */
    private final ExecutorService disk = Executors.newFixedThreadPool(
            DISK_THREADS,
            Thread.ofPlatform().name("troupe-checkpoints").daemon().factory());

    /** The reports that wait for an answer, and whether each has a checkpoint. Guarded by its own lock. */
    private final Map<Long, Boolean> unanswered = new HashMap<>();

    /** The ticket of each running program's {@link RunEnd}, under the same lock. */
    private final Map<String, Long> watches = new HashMap<>();

    private boolean closed;

    private interface Action {
        void run() throws IOException;
    }

    private ExperimentRun(
            ExperimentOptions options,
            TrialClient line,
            TaskBuilder tasks,
            Cluster cluster,
            ExperimentDirectory directory) {
        this.options = options;
        this.line = line;
        this.directory = directory;
        name = options.directory == null
                ? "experiment " + UNNAMED.incrementAndGet()
                : String.valueOf(directory.root().getFileName());
        ExperimentSettings settings =
                options.settings(directory.journal().header().seed());
        state = new ExperimentState(settings);
        directory.journal().replayInto(state);
        lessons =
                options.earlier == null || state.hasLearnt() || !state.trials().isEmpty()
                        ? List.of()
                        : EarlierExperiment.read(options.earlier, settings);
        lessons.forEach(state::replay);
        if (state.hasLearnt() || directory.journal().isWidened()) {
            state.renumberGrid();
        }
        recipe = Recipes.of(options, settings.limits().iterations());
        if (state.trials().stream().anyMatch(trial -> trial.iterations() > 0)) {
            Resumption.check(options, recipe, directory).forEach(note -> System.err.println("troupe: " + note));
        }
        long experiment = line.mintId().number();
        number = experiment;
        core = new ExperimentCore(
                settings,
                state,
                trial -> new GroupAddress(line.mintId(), null, new TrialId(line.job(), experiment, trial)));
        attempts = new TrialAttempts(
                options.function, cluster, tasks, directory, disk, event -> inbox.add(() -> finished(event)));
    }

    static Results toItsEnd(ExperimentOptions options, Cluster cluster) {
        TrialClient line = new TrialClient(cluster);
        if (!line.isDriver()) {
            throw new IllegalStateException(
                    "an experiment runs in the driver, which has its directory, and not in a task or an actor");
        }
        // All that can be found wrong is found before the directory is touched.
        ExperimentSettings fresh = options.settings(ThreadLocalRandom.current().nextLong());
        var _ = new ExperimentState(fresh);
        TaskBuilder tasks = TrialAttempts.builder(options, cluster);
        var _ = line.codec().encode(options.function);
        ExperimentPlace place = options.directory != null
                ? ExperimentPlace.of(options.directory)
                : new ExperimentPlace(freshDirectory(line), null, 0, false);
        if (options.earlier != null && place.storage() == null && !Files.exists(place.root())) {
            var _ = EarlierExperiment.read(options.earlier, fresh);
        }
        try (ExperimentDirectory directory = ExperimentDirectory.open(
                place, new Header(fresh.space(), fresh.goal().describe(), fresh.seed()))) {
            return new ExperimentRun(options, line, tasks, cluster, directory).run();
        } catch (IOException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw new CancelledException(
                        "the experiment was interrupted; running it again resumes it from " + place, e);
            }
            throw new UncheckedIOException("cannot keep the experiment in " + place + ": " + e, e);
        }
    }

    private static Path freshDirectory(TrialClient line) {
        String now =
                DateTimeFormatter.ofPattern("uuuu-MM-dd_HH-mm-ss").format(LocalDateTime.now(ZoneId.systemDefault()));
        return Home.directory().resolve("experiments").resolve(now + "_" + line.mintId());
    }

    private Results run() throws IOException {
        directory.mend(state);
        directory.follow(recipe);
        if (!lessons.isEmpty()) {
            directory.append(lessons, elapsedMs());
        }
        line.listen(
                number,
                this::heard,
                reason -> inbox.add(() -> {
                    throw new ClusterUnavailableException(reason);
                }));
        boolean interrupted = false;
        try (Progress _ = showProgress();
                Closeable _ = this::close) {
            loop();
        } catch (InterruptedException e) {
            interrupted = true;
            throw new CancelledException(
                    "the experiment was interrupted; "
                            + (options.directory == null
                                    ? "to resume it, set its directory to " + directory.root()
                                    : "running it again resumes it from " + directory.place()),
                    e);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
        return new StoredResults(overview(), state, directory, line.codec());
    }

    private @Nullable Progress showProgress() {
        if (options.quiet) {
            return null;
        }
        if (options.directory == null) {
            System.err.println(name + " is kept in " + directory.root());
        }
        return Progress.start(this::overview, System.err);
    }

    private void loop() throws IOException, InterruptedException {
        long limitNanos = options.timeLimit == null ? Long.MAX_VALUE : TimeUnit.NANOSECONDS.convert(options.timeLimit);
        long summaryNanos = SUMMARY_EVERY.toNanos();
        long showNanos = 0;
        boolean changed = true;
        handle(new ExperimentEvent.Began());
        for (long now = 0; !core.isOver() && now < limitNanos; now = System.nanoTime() - beganNanos) {
            if (now >= summaryNanos) {
                summaryNanos = now + SUMMARY_EVERY.toNanos();
                directory.summarize(overview());
            }
            if (changed && now >= showNanos) {
                changed = false;
                showNanos = now + SHOW_EVERY.toNanos();
                line.show(ExperimentSummary.of(number, overview(), false));
            }
            long wakeNanos = Math.min(Math.min(limitNanos, summaryNanos), changed ? showNanos : Long.MAX_VALUE);
            Action next = inbox.poll(wakeNanos - now, TimeUnit.NANOSECONDS);
            if (next != null) {
                changed = true;
                next.run();
            }
        }
    }

    /** Gives back all that the trials hold, however the run has ended. */
    private void close() throws IOException {
        boolean interrupted = Thread.interrupted();
        try {
            haltAll();
            interrupted |= Thread.interrupted();
            disk.shutdownNow();
            disk.close();
            handle(new ExperimentEvent.Interrupted());
            attempts.cancelAll();
            synchronized (this) {
                state.trials().forEach(TrialState::undoExploit);
            }
            Overview last = StoredResults.settled(overview());
            line.show(ExperimentSummary.of(number, last, true));
            directory.summarize(last);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Halts every trial at its next report. Programs are told at once, and have their grace before their groups go. */
    private void haltAll() {
        List<Long> tickets;
        List<Long> watching;
        synchronized (unanswered) {
            if (closed) {
                return;
            }
            closed = true;
            tickets = List.copyOf(unanswered.keySet());
            watching = List.copyOf(watches.values());
            watches.clear();
        }
        tickets.forEach(ticket -> answer(ticket, new JobReply.Halt()));
        watching.forEach(ticket -> line.answer(ticket, new JobReply.Halt()));
        if (options.function instanceof ProgramTrainable) {
            attempts.awaitAll(ProgramTrainable.GRACE.plusSeconds(2));
        }
        // Only now, so that their logs have what they print as they end.
        line.forget(number);
    }

    private void endWatch(@Nullable Long ticket) {
        if (ticket != null) {
            line.answer(ticket, new JobReply.Done());
        }
    }

    private void finished(ExperimentEvent.Finished event) throws IOException {
        Long watch;
        synchronized (unanswered) {
            watch = watches.remove(event.trial());
        }
        endWatch(watch);
        handle(event);
    }

    private synchronized Overview overview() {
        return core.overview(name, elapsedMs());
    }

    private long elapsedMs() {
        return directory.journal().elapsedMs() + (System.nanoTime() - beganNanos) / 1_000_000;
    }

    /** Runs on the job's threads. */
    private void heard(TrialUpdate news) {
        Action handling = () -> handle(new ExperimentEvent.Heard(news, System.currentTimeMillis()));
        if (!(news instanceof TrialUpdate.Reported reported)) {
            inbox.add(handling);
            return;
        }
        RefId checkpoint = reported.report().checkpoint();
        if (checkpoint != null && reported.report().attempt() == OutputSender.PRINTED) {
            log(reported, checkpoint);
            return;
        }
        synchronized (unanswered) {
            if (!closed && reported.report().attempt() == RunEnd.WATCH) {
                Long earlier = watches.put(reported.trial().name(), reported.ticket());
                inbox.add(() -> endWatch(earlier));
                return;
            } else if (!closed) {
                unanswered.put(reported.ticket(), checkpoint != null);
                if (checkpoint == null) {
                    inbox.add(handling);
                } else {
                    disk.execute(() -> inbox.add(receive(reported, checkpoint, handling)));
                }
                return;
            }
        }
        line.answer(reported.ticket(), new JobReply.Halt());
    }

    private void log(TrialUpdate.Reported reported, RefId printed) {
        try {
            disk.execute(() -> {
                try {
                    directory.logs().printed(reported.trial().name(), line.fetch(printed));
                } catch (TroupeException lost) {
                    // Its node has gone, and the attempt with it.
                } catch (IOException e) {
                    inbox.add(() -> {
                        throw e;
                    });
                } finally {
                    line.answer(reported.ticket(), new JobReply.Done());
                }
            });
        } catch (RejectedExecutionException over) {
            line.answer(reported.ticket(), new JobReply.Halt());
        }
    }

    private Action receive(TrialUpdate.Reported reported, RefId checkpoint, Action then) {
        try {
            directory.receive(
                    reported.ticket(), line.fetch(checkpoint), reported.report().folder());
            return then;
        } catch (TroupeException e) {
            return () -> answer(reported.ticket(), new JobReply.Refused(String.valueOf(e.getMessage())));
        } catch (IOException | RuntimeException e) {
            return () -> {
                throw e;
            };
        }
    }

    private void answer(long ticket, JobReply reply) {
        Boolean hasDraft;
        synchronized (unanswered) {
            hasDraft = unanswered.remove(ticket);
        }
        if (hasDraft == null) {
            // The run's end has halted it already.
            return;
        }
        line.answer(ticket, reply);
        if (hasDraft) {
            directory.dropDraft(ticket);
        }
    }

    private void handle(ExperimentEvent event) throws IOException {
        List<ExperimentEffect> effects;
        synchronized (this) {
            effects = core.handle(event);
        }
        Iterator<ExperimentEffect> each = effects.iterator();
        try {
            while (each.hasNext()) {
                perform(each.next());
            }
        } finally {
            // The core assumes that each desired state was sent, so a group would stay if the disk's failure swallowed
            // one.
            each.forEachRemaining(effect -> {
                if (effect instanceof ExperimentEffect.Steer steer) {
                    line.steer(steer.desired());
                }
            });
        }
    }

    private void perform(ExperimentEffect effect) throws IOException {
        switch (effect) {
            case ExperimentEffect.Keep keep -> directory.keep(keep.ticket(), keep.trial(), keep.checkpoint());
            case ExperimentEffect.Inherit order -> directory.inherit(order);
            case ExperimentEffect.Show show -> directory.show(show.row(), show.grown());
            case ExperimentEffect.Write write -> directory.append(write.facts(), elapsedMs());
            case ExperimentEffect.Discard discard -> directory.discard(discard);
            case ExperimentEffect.Answer answer ->
                answer(answer.ticket(), answer.goOn() ? new JobReply.Done() : new JobReply.Halt());
            case ExperimentEffect.Steer steer -> line.steer(steer.desired());
            case ExperimentEffect.Launch launch -> {
                directory.logs().launched(launch);
                attempts.launch(launch);
            }
            case ExperimentEffect.Cancel cancel -> {
                // The core cancels only when the run is over.
                haltAll();
                attempts.cancel(cancel.trial());
            }
            case ExperimentEffect.Refuse refuse -> throw new UnschedulableException(refuse.reason());
        }
    }
}
