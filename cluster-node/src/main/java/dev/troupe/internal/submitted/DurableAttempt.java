package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.home.Home;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.DurableMessage;
import dev.troupe.internal.wire.DurableMessage.Cause;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a durable job, on its head. Its thread fetches the code, starts the driver, and stores the log and then the
 * folder. A step that fails holds the attempt, and is repeated. Orders and reports never wait for the storage.
 */
final class DurableAttempt {
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);
    private static final Duration RETRY_AFTER = Duration.ofSeconds(1);
    private static final Duration COPY_LOG_EVERY = Duration.ofMillis(400);
    private static final Duration MEASURE_EVERY = Duration.ofSeconds(2);

    /** A driver that has run for so long is not one that keeps crashing, even if it has had nothing to record. */
    private static final Duration LONG_RUN = Duration.ofHours(1);

    /** A driver that only opens a log of results writes less than this, and one that adds a result writes more. */
    private static final int TAKE_OVER_BYTES = 128;

    private interface Step {
        void run() throws IOException;
    }

    private record Death(Cause cause, int code, String why) {}

    final JobId key;
    final DurableJob.AttemptKey id;
    final JobFolder folder;
    private final HeadSite site;
    private final DriverLauncher launcher;
    private final JobStorage storage;
    private final boolean adopted;
    private final CountDownLatch ordered = new CountDownLatch(1);
    private final CountDownLatch released = new CountDownLatch(1);
    private final AtomicBoolean signalled = new AtomicBoolean();
    private volatile DurableMessage.@Nullable Run order;
    private volatile boolean suspended;
    private volatile boolean wasSuspended;
    private volatile boolean stopping;
    private volatile boolean leaving;
    private volatile @Nullable ProcessRecord supervisor;
    private volatile long pid;
    private volatile long logBytes;
    private volatile long bytes;
    private volatile @Nullable String held;
    private volatile boolean unfit;
    private volatile boolean progressed;
    private volatile DurableMessage.@Nullable Ending ending;
    private StoredLog.@Nullable Writer log;
    private long startedNanos = System.nanoTime();

    /** What earlier attempts had recorded; negative until it is known. */
    private long recordedBefore = -1;

    /** An attempt is adopted if an earlier head has left its folder. */
    DurableAttempt(
            JobId key,
            DurableJob.AttemptKey id,
            JobFolder folder,
            HeadSite site,
            DriverLauncher launcher,
            JobStorage storage,
            boolean adopted)
            throws IOException {
        this.key = key;
        this.id = id;
        this.folder = folder;
        this.site = site;
        this.launcher = launcher;
        this.storage = storage;
        this.adopted = adopted;
        supervisor = adopted ? folder.supervisor().orElse(null) : null;
    }

    void order(DurableMessage.Run run) {
        order = run;
        stopping = stopping || run.job().stopAskedMs() != null;
        leaving = leaving || run.leave();
        ordered.countDown();
        if (stopping || leaving) {
            endDriver();
        }
    }

    void release() {
        released.countDown();
        ordered.countDown();
        endDriver();
    }

    /** Ends the driver for a head that is about to stop. The record is not told, as it would only start the next one here. */
    synchronized void suspend() {
        suspended = true;
        wasSuspended |= supervisor != null;
        endDriver();
    }

    /** Lets the record hear of the driver's end, and so start the next. */
    synchronized void unsuspend() {
        suspended = false;
    }

    private void endDriver() {
        ProcessRecord running = supervisor;
        if (running != null && !signalled.getAndSet(true)) {
            running.find().ifPresent(ProcessHandle::destroy);
        }
    }

    private boolean isReleased() {
        return released.getCount() == 0;
    }

    private boolean isUnwanted() {
        return stopping || leaving || isReleased();
    }

    void report() {
        DurableMessage.Ending end = ending;
        boolean withheld = suspended && !stopping && !leaving && (end == null || end.cause() != Cause.EXIT);
        if (!isReleased()) {
            site.tellRecord(
                    key,
                    new DurableMessage.Report(
                            id,
                            adopted,
                            pid,
                            logBytes,
                            bytes,
                            withheld ? "its head is stopping" : held,
                            unfit,
                            progressed,
                            withheld ? null : end));
        }
    }

    /** Returns once the attempt has been released, and nothing is left of it on this head. */
    void run() throws InterruptedException {
        ordered.await();
        if (!adopted) {
            repeat(this::start, this::isUnwanted);
        }
        watch();
        if (!isReleased()) {
            conclude();
            report();
        }
        released.await();
        ScratchFolders.delete(folder.path());
    }

    private DurableJob job() {
        return requireNonNull(order).job();
    }

    private void start() throws IOException {
        if (isUnwanted()) {
            return;
        }
        DurableJob job = job();
        Home.create(folder.path());
        DriverLauncher.announce(requireNonNull(folder.path().getParent()));
        SubmissionRequest.Start start = storage.startOf(job);
        storage.fetchForAttempt(job, folder);
        var _ = copyLog();
        measure();
        folder.writeStart(start);
        List<String> options = new ArrayList<>();
        options.add("-Dtroupe.durable.storage=" + storage.location());
        options.add("-Dtroupe.durable.folder=" + storage.resultsOf(job));
        options.add("-Dtroupe.durable.attempt=" + id.number());
        options.add("-Dtroupe.durable.run=" + job.tries().run());
        options.add("-Dtroupe.durable.lost=" + folder.cutOffMark());

        options.add("-D" + ExitMark.FILE + "=" + folder.exitMark());
        synchronized (this) {
            if (suspended) {
                throw new IOException("its head is stopping");
            }
            // Of several heads, another takes over at once.
            supervisor = launcher.start(
                    folder, id.job(), start, site.heads() == 1 ? launcher.patience() : Duration.ofSeconds(1), options);
        }
        startedNanos = System.nanoTime();
    }

    private void measure() throws IOException {
        JobStorage.Usage usage = storage.usageOf(job());
        bytes = usage.bytes();
        recordedBefore = recordedBefore < 0 ? usage.resultBytes() : recordedBefore;
        progressed = progressed
                || usage.resultBytes() - recordedBefore > usage.resultLogs() * TAKE_OVER_BYTES
                || (supervisor != null && System.nanoTime() - startedNanos > LONG_RUN.toNanos());
    }

    /** Only a parent is told that a process has ended, and the supervisor may be an earlier head's child. */
    private void watch() throws InterruptedException {
        ProcessRecord running = supervisor;
        long copyAt = System.nanoTime();
        long measureAt = copyAt;
        while (running != null && running.isAlive()) {
            if (isUnwanted()) {
                endDriver();
            }
            try {
                if (pid == 0 && folder.driverPid() != 0) {
                    pid = folder.driverPid();
                    report();
                }
                if (!isReleased() && System.nanoTime() - copyAt > 0 && copyLog()) {
                    held = null;
                    report();
                    copyAt = System.nanoTime()
                            + (folder.log().end() - requireNonNull(log).copied() >= StoredLog.SEGMENT_BYTES
                                    ? 0
                                    : COPY_LOG_EVERY.toNanos());
                    continue;
                }
                if (!isReleased() && System.nanoTime() - measureAt > 0) {
                    long began = System.nanoTime();
                    measure();
                    held = null;
                    measureAt = began + Math.max(MEASURE_EVERY.toNanos(), 50 * (System.nanoTime() - began));
                }
            } catch (IOException e) {
                held = describe(e);
                copyAt = System.nanoTime() + RETRY_AFTER.toNanos();
                measureAt = copyAt;
            }
            Thread.sleep(LOOK_EVERY);
        }
        pid = 0;
    }

    private boolean copyLog() throws IOException {
        DurableJob job = job();
        if (log == null) {
            String preface =
                    id.number() == 1 ? "" : "troupe: attempt " + id.number() + " begins, as " + job.why() + "\n";
            log = storage.logOf(job)
            .new Writer(
                    id.number(),
                    requireNonNull(job.attempt()).logStart(),
                    job.stored().logBytes(),
                    preface,
                    folder.log());
        }
        boolean copied = log.copyMore(job.stored().logBytes());
        logBytes = log.end();
        return copied;
    }

    private void conclude() throws InterruptedException {
        boolean ran = supervisor != null || Files.exists(folder.path().resolve("process"));
        Death death = ran
                ? death()
                : new Death(
                        Cause.LOSS,
                        JobFolder.TERMINATED,
                        held == null ? "it was ended before its driver started" : held);
        AtomicBoolean saved = new AtomicBoolean();
        Step store = () -> {
            for (boolean more = true; more; ) {
                more = copyLog();
            }
            if (death.cause == Cause.EXIT
                    || stopping
                    || requireNonNull(order).lastTry()
                    || job().origin().experiment()) {
                storage.storeFiles(job(), folder.work());
                saved.set(true);
            }
            measure();
        };
        // A stop does not wait for the storage, as it may be the way to make room there.
        boolean whole = !ran || repeat(store, () -> stopping || isReleased());
        ending = new DurableMessage.Ending(
                whole ? death.cause : Cause.LOSS,
                whole || death.code != 0 ? death.code : JobFolder.TERMINATED,
                whole ? death.why : death.why + ", and its folder and the end of its log were not stored: " + held,
                saved.get(),
                saved.get() && folder.hasWrittenFiles(),
                System.currentTimeMillis());
    }

    private Death death() {
        JobFolder.Outcome outcome;
        try {
            outcome = folder.outcome().orElse(null);
        } catch (IOException | IllegalArgumentException _) {
            outcome = null;
        }
        if (Files.exists(folder.cutOffMark())) {
            return new Death(Cause.LOSS, JobFolder.TERMINATED, "its driver was cut off from the cluster");
        }
        if (outcome == null && adopted) {
            return new Death(Cause.LOSS, JobFolder.LOST, "its driver was lost with its head");
        }
        if (outcome == null ? signalled.get() : outcome.state() == SubmissionRequest.State.STOPPED) {
            return new Death(
                    Cause.LOSS,
                    outcome == null ? JobFolder.TERMINATED : outcome.code(),
                    stopping
                            ? "it was stopped"
                            : leaving
                                    ? "its head was drained"
                                    : adopted || suspended || wasSuspended
                                            ? "its head was stopped"
                                            : "its driver's supervisor was stopped");
        }
        if (outcome == null) {
            return new Death(Cause.CRASH, JobFolder.LOST, "its driver's supervisor was killed");
        }
        int code = outcome.code();

        // An experiment takes SIGTERM itself, and has no code over 128 of its own.
        boolean exited = !job().origin().experiment() && Files.exists(folder.exitMark());
        return code > 128 && code <= 128 + 64 && !exited
                ? new Death(Cause.CRASH, code, "its driver was killed by signal " + (code - 128))
                : new Death(Cause.EXIT, code, "");
    }

    /** Returns false if it has given up. */
    private boolean repeat(Step step, BooleanSupplier givesUp) throws InterruptedException {
        while (true) {
            try {
                step.run();
                held = null;
                unfit = false;
                return true;
            } catch (IOException | RuntimeException e) {
                held = describe(e);
                unfit = supervisor == null && !adopted;
            }
            if (givesUp.getAsBoolean()) {
                return false;
            }
            report();
            var _ = released.await(RETRY_AFTER.toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private static String describe(Exception failure) {
        return Excerpt.within(SubmissionRequests.wordsFor(failure));
    }
}
