package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.DurableMessage;
import dev.troupe.internal.wire.JobId;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The attempts at durable jobs that one head runs. Each has a folder in the state directory, so a head that starts again finds
 * those that the last one left. It starts and ends them only as their records order.
 */
final class DurableAttempts implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(DurableAttempts.class);
    private static final Pattern FOLDER = Pattern.compile("([0-9a-f]{12})-([0-9a-f]{12})-(\\d{1,9})");
    private static final int RELEASED_REMEMBERED = 10_000;
    private static final Duration THREADS_END_WITHIN = Duration.ofSeconds(2);

    private final HeadSite site;
    private final DriverLauncher launcher;
    private final JobStorage storage;
    private final Consumer<List<JobId>> runningChanged;
    private final Path root;
    private final Map<DurableJob.AttemptKey, DurableAttempt> attempts = new LinkedHashMap<>();

    /** A late copy of an order must not start one of these again. */
    private final BoundedMap<DurableJob.AttemptKey, Boolean> released = new BoundedMap<>(RELEASED_REMEMBERED);

    private final ExecutorService threads = Executors.newThreadPerTaskExecutor(
            Thread.ofPlatform().name("troupe-attempt").daemon().factory());
    private boolean reporting;
    private boolean suspended;

    DurableAttempts(HeadSite site, DriverLauncher launcher, JobStorage storage, Consumer<List<JobId>> runningChanged) {
        this.site = site;
        this.launcher = launcher;
        this.storage = storage;
        this.runningChanged = runningChanged;
        root = rootIn(launcher.state());
    }

    static Path rootIn(Path state) {
        return state.resolve("attempts");
    }

    /** Takes up the attempts that an earlier head has left, running or not. */
    synchronized void takeOver() throws IOException {
        for (Path folder : Submissions.foldersIn(root)) {
            Matcher name = FOLDER.matcher(String.valueOf(folder.getFileName()));
            if (name.matches()) {
                add(
                        JobId.parse(name.group(1)).orElseThrow(),
                        new DurableJob.AttemptKey(
                                JobId.parse(name.group(2)).orElseThrow(), Integer.parseInt(name.group(3))),
                        true);
            }
        }
        if (!attempts.isEmpty()) {
            DriverLauncher.announce(root);
        }
    }

    private DurableAttempt add(JobId key, DurableJob.AttemptKey id, boolean adopted) throws IOException {
        JobFolder folder = new JobFolder(root.resolve(key + "-" + id.folder() + "-" + id.number()));
        DurableAttempt attempt = new DurableAttempt(key, id, folder, site, launcher, storage, adopted);
        attempts.put(id, attempt);
        if (suspended) {
            attempt.suspend();
        }
        changed();
        threads.execute(() -> run(attempt));
        if (!reporting) {
            reporting = true;
            threads.execute(this::keepReporting);
        }
        return attempt;
    }

    private void changed() {
        runningChanged.accept(
                attempts.keySet().stream().map(DurableJob.AttemptKey::job).toList());
    }

    private void run(DurableAttempt attempt) {
        try {
            attempt.run();
        } catch (InterruptedException _) {
            // The head is closing, and leaves the folder to the next.
        } catch (RuntimeException e) {
            LOG.error("An attempt at durable job {} has failed on this head, and counts as lost", attempt.key, e);
            attempt.release();
        } finally {
            forget(attempt.id);
        }
    }

    private synchronized void forget(DurableJob.AttemptKey id) {
        attempts.remove(id);
        released.put(id, true);
        changed();
    }

    private void keepReporting() {
        try {
            while (reportAll()) {
                Thread.sleep(RecordRole.TICK_MS);
            }
        } catch (InterruptedException _) {
            // The head is closing.
        }
    }

    private synchronized boolean reportAll() {
        attempts.values().forEach(DurableAttempt::report);
        reporting = !attempts.isEmpty();
        return reporting;
    }

    synchronized void run(JobId key, DurableMessage.Run order) throws IOException {
        DurableJob.AttemptKey id = order.job().latest();
        DurableAttempt attempt = attempts.get(id);
        if (threads.isShutdown()) {
            return;
        }
        if (attempt != null) {
            attempt.order(order);
        } else if (requireNonNull(order.job().attempt()).inherited() || released.contains(id)) {
            DurableMessage.Ending lost = new DurableMessage.Ending(
                    DurableMessage.Cause.LOSS,
                    JobFolder.LOST,
                    "its driver was lost with its head",
                    false,
                    false,
                    System.currentTimeMillis());
            site.tellRecord(key, new DurableMessage.Report(id, false, 0, 0, 0, null, false, false, lost));
        } else {
            add(key, id, false).order(order);
        }
    }

    synchronized void release(DurableJob.AttemptKey id) {
        DurableAttempt attempt = attempts.get(id);
        if (attempt != null) {
            attempt.release();
        }
    }

    /** Returns once every driver has ended, and starts no more. */
    void suspend() throws IOException, InterruptedException {
        beginSuspending();
        Submissions.stopAllIn(root);
    }

    void unsuspend() {
        List<DurableAttempt> all;
        synchronized (this) {
            suspended = false;
            all = List.copyOf(attempts.values());
        }
        all.forEach(DurableAttempt::unsuspend);
    }

    void beginSuspending() {
        List<DurableAttempt> all;
        synchronized (this) {
            suspended = true;
            all = List.copyOf(attempts.values());
        }
        all.forEach(DurableAttempt::suspend);
    }

    @Override
    public void close() throws IOException {
        try {
            suspend();
            interruptAll();
            var _ = threads.awaitTermination(THREADS_END_WITHIN.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        } finally {
            interruptAll();
        }
    }

    private synchronized void interruptAll() {
        var _ = threads.shutdownNow();
    }
}
