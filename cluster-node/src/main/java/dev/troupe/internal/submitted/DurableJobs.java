package dev.troupe.internal.submitted;

import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import dev.troupe.internal.connect.SubmissionClient;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.wire.DurableJob;
import dev.troupe.internal.wire.DurableMessage;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What clients ask of durable jobs, which any head can answer from their records and the storage. A refusal is a
 * {@link TroupeException}, and an {@link IOException} says that the records or the storage are out of reach just now.
 */
final class DurableJobs {
    private static final Logger LOG = LoggerFactory.getLogger(DurableJobs.class);
    private static final int MOST_KEPT = 10_000;
    private static final Duration LOOK_EVERY = Duration.ofMillis(100);
    private static final Duration STOP_TAKES = Duration.ofSeconds(30);

    private final HeadSite site;
    private final DurableRecords records;
    private final JobStorage storage;
    private final SecureRandom random = new SecureRandom();

    DurableJobs(HeadSite site, DurableRecords records, JobStorage storage) {
        this.site = site;
        this.records = records;
        this.storage = storage;
    }

    /** Writes an object, and has every other head that is up look for it. */
    void checkStorage() throws IOException, InterruptedException {
        long probe = random.nextLong();
        try {
            storage.writeProbe(probe);
            try {
                for (String head : site.member().headAddresses()) {
                    if (!head.equals(site.address())) {
                        findProbeAt(head, probe);
                    }
                }
            } finally {
                storage.deleteProbe(probe);
            }
        } catch (JobStorage.MissingException e) {
            throw new TroupeException(
                    "a durable job needs a storage that all heads share, but " + e.getMessage()
                            + "; start each head with the same --storage, which is a folder that all of them mount or s3://BUCKET/PREFIX",
                    e);
        }
    }

    private static void findProbeAt(String head, long probe) throws JobStorage.MissingException, InterruptedException {
        try (SubmissionClient line = SubmissionClient.open(head)) {
            var _ = line.ask(new SubmissionRequest.FindProbe(probe));
        } catch (TroupeException e) {
            throw new JobStorage.MissingException(String.valueOf(e.getMessage()));
        } catch (IOException e) {
            // It may have just died. If it is back without the storage, it passes the job on.
            LOG.info("The storage of the head at {} was not checked: {}", head, e.getMessage());
        }
    }

    SubmissionRequest.Status start(Path uploaded, SubmissionRequest.Start start, @Nullable String id)
            throws IOException, InterruptedException {
        JobId folder = JobId.of(random.nextLong());
        String name = id == null ? folder.toString() : id;
        JobId key = JobIds.keyOf(name);
        Optional<DurableJob> job = records.look(key);
        if (job.isEmpty()) {
            requireRoom(true);
            long upload = random.nextLong();
            DurableJob.Origin origin = new DurableJob.Origin(
                    name,
                    folder,
                    upload,
                    start.owner(),
                    System.currentTimeMillis(),
                    start.classPath().isEmpty());
            long bytes;
            try {
                storage.storeUpload(folder, upload, uploaded, start, true);
                bytes = storage.bytesOf(folder);
            } catch (IOException e) {
                tidy(() -> storage.delete(folder));
                throw e;
            }
            // With no answer it is unknown whether the job exists, so its upload is left to the sweep.
            job = records.ask(key, new DurableMessage.Create(origin, programOf(start, upload), bytes));
            if (job.filter(made -> made.origin().folder().equals(folder)).isEmpty()) {
                tidy(() -> storage.delete(folder));
            }
        }
        DurableJob found = require(key, job);
        if (!found.origin().id().equals(name)) {
            throw new TroupeException("the id '" + name + "' cannot be told from that of job '"
                    + found.origin().id() + "'; choose another");
        }
        return SubmissionRequest.Status.of(key, found);
    }

    private static DurableJob.Program programOf(SubmissionRequest.Start start, long upload) {
        return new DurableJob.Program(Excerpt.of(start.name()), DriverLauncher.commandOf(start), upload);
    }

    private void requireRoom(boolean forNewJob) throws IOException {
        Collection<DurableJob> all = records.all().values();
        int mostRunning = Submissions.MOST_RUNNING;
        if (all.stream().filter(job -> job.end() == null).count() >= mostRunning) {
            throw new TroupeException("the cluster runs " + mostRunning + " durable jobs already");
        }
        if (forNewJob && all.size() >= MOST_KEPT) {
            throw new TroupeException(
                    "the cluster keeps " + MOST_KEPT + " durable jobs; remove some with 'troupe remove'");
        }
    }

    /** Takes the upload and its start, or neither. The job keeps its variables and its working folder. */
    SubmissionRequest.Status resume(JobId key, @Nullable Path uploaded, SubmissionRequest.@Nullable Start start)
            throws IOException, InterruptedException {
        DurableJob job = find(key);
        if (job.end() == null) {
            throw new TroupeException("job " + job.origin().id() + " is running; stop it first");
        }
        requireRoom(false);
        SubmissionRequest.Start old = storage.startOf(job);
        DurableJob.Program program = job.program();
        if (start != null && job.origin().experiment()) {
            throw new TroupeException("job " + job.origin().id() + " is an experiment, so it takes no APP");
        } else if (start != null) {
            program = programOf(start, random.nextLong());
            storage.storeUpload(
                    job.origin().folder(),
                    program.upload(),
                    requireNonNull(uploaded, "nothing was uploaded"),
                    new SubmissionRequest.Start(
                            start.name(),
                            start.classPath(),
                            start.mainClass(),
                            start.arguments(),
                            old.env(),
                            start.noCache(),
                            start.owner()),
                    false);
        }
        DurableJob resumed = require(key, records.amend(key, job, new DurableMessage.Resume(program)));
        if (!resumed.program().equals(program)) {
            throw new TroupeException("job " + job.origin().id() + " has been resumed by someone else meanwhile");
        }
        long replaced = job.program().upload();
        if (start != null && replaced != job.origin().upload()) {
            tidy(() -> storage.deleteUpload(job.origin().folder(), replaced));
        }
        return SubmissionRequest.Status.of(key, resumed);
    }

    /** Returns once the job has ended. The listener is run unless it had been told to stop already. */
    SubmissionRequest.Status stop(JobId key, Runnable told) throws IOException, InterruptedException {
        DurableJob job = find(key);
        int run = job.tries().run();
        boolean first = job.end() == null && job.stopAskedMs() == null;
        job = require(key, records.amend(key, job, new DurableMessage.Stop(System.currentTimeMillis())));
        if (first) {
            told.run();
        }
        for (long began = System.nanoTime(); job.end() == null && job.tries().run() == run; job = find(key)) {
            if (System.nanoTime() - began > STOP_TAKES.toNanos()) {
                throw new IOException("job " + job.origin().id() + " has been told to stop, and has not ended yet");
            }
            Thread.sleep(LOOK_EVERY);
        }
        return SubmissionRequest.Status.of(key, job);
    }

    /** The listener is run once the record is gone, whatever becomes of the files. */
    void remove(JobId key, Runnable removed) throws IOException, InterruptedException {
        DurableJob job = find(key);
        if (job.end() == null
                || records.amend(key, job, new DurableMessage.Remove())
                        .filter(left -> left.origin().equals(job.origin()))
                        .isPresent()) {
            throw new TroupeException("job " + job.origin().id() + " is running; stop it first");
        }
        removed.run();
        try {
            storage.delete(job.origin().folder());
        } catch (IOException e) {
            throw new TroupeException(
                    "job " + job.origin().id() + " is removed, but its files stay until the storage can be reached: "
                            + e.getMessage(),
                    e);
        }
    }

    List<SubmissionRequest.Status> describe(JobId key) throws IOException, InterruptedException {
        return records.look(key).map(job -> SubmissionRequest.Status.of(key, job)).stream()
                .toList();
    }

    List<SubmissionRequest.Status> describeAll() throws IOException {
        return records.all().entrySet().stream()
                .map(job -> SubmissionRequest.Status.of(job.getKey(), job.getValue()))
                .toList();
    }

    SubmissionRequest.Chunk readLog(JobId key, long offset) throws IOException, InterruptedException {
        DurableJob job = find(key);
        return storage.logOf(job).read(offset, job.stored().logBytes());
    }

    void noteFetched(JobId key, SubmissionRequest.Output output) throws IOException, InterruptedException {
        var _ = records.amend(key, find(key), new DurableMessage.Fetched(output));
    }

    DurableJob find(JobId key) throws IOException, InterruptedException {
        return require(key, records.look(key));
    }

    private static DurableJob require(JobId key, Optional<DurableJob> job) {
        return job.orElseThrow(() -> new TroupeException("job " + key + " has been removed"));
    }

    private interface Deletion {
        void run() throws IOException;
    }

    private static void tidy(Deletion deletion) {
        try {
            deletion.run();
        } catch (IOException e) {
            LOG.info("An upload that is not needed stays until a later sweep: {}", e.getMessage());
        }
    }
}
