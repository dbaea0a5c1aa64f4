package dev.troupe.internal.submitted;

import dev.troupe.TroupeException;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.process.ScratchFolders;
import dev.troupe.internal.spawn.DetachedProcess;
import dev.troupe.internal.spawn.Folders;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.SubmissionRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The jobs that were submitted to one head, and are not durable. All that it knows of them is in its state directory, so a head that starts
 * again takes up where the last one was.
 */
final class Submissions implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Submissions.class);
    static final int MOST_RUNNING = 64;
    static final int ENDED_KEPT = 200;
    private static final int MOST_UNFETCHED = 10_000;
    private static final Duration LOOK_EVERY = Duration.ofMillis(200);
    private static final Duration STOP_TAKES = DriverSupervisor.GRACE.plusSeconds(10);
    private static final String UPLOAD = "upload-";

    private final DriverLauncher launcher;
    private final Path root;

    private final Consumer<List<JobId>> runningChanged;
    private final Map<JobId, ProcessRecord> running = new LinkedHashMap<>();
    private @Nullable Thread watcher;
    private boolean closed;

    /** Keeps jobs in a state directory, which the caller has locked. The listener is told which jobs run, and must not block. */
    Submissions(DriverLauncher launcher, Consumer<List<JobId>> runningChanged) {
        this.launcher = launcher;
        this.runningChanged = runningChanged;
        root = rootIn(launcher.state());
    }

    /** Takes up the jobs that an earlier head has left running, and removes its unfinished uploads. */
    void takeOver() throws IOException {
        for (Path folder : foldersIn(root)) {
            String name = String.valueOf(folder.getFileName());
            Optional<JobId> id = JobId.parse(name);
            Optional<ProcessRecord> supervisor = new JobFolder(folder).supervisor();
            if (name.startsWith(UPLOAD)) {
                ScratchFolders.delete(folder);
            } else if (id.isPresent() && supervisor.isPresent()) {
                adopt(id.get(), supervisor.get());
            }
        }
    }

    static Path rootIn(Path state) {
        return state.resolve("jobs");
    }

    static List<Path> foldersIn(Path root) throws IOException {
        return Files.isDirectory(root) ? Folders.newestFirst(root) : List.of();
    }

    Path newUpload() throws IOException {
        return Files.createTempDirectory(Home.create(root), UPLOAD);
    }

    JobFolder folderOf(JobId job) {
        return new JobFolder(root.resolve(job.toString()));
    }

    boolean has(JobId job) {
        return Files.isDirectory(folderOf(job).path());
    }

    synchronized SubmissionRequest.Status start(Path upload, SubmissionRequest.Start order) throws IOException {
        if (closed || running.size() >= MOST_RUNNING) {
            throw new TroupeException(
                    closed ? "the head is stopping" : "the head runs " + MOST_RUNNING + " submitted jobs already");
        }
        if (forgetOldest() >= MOST_UNFETCHED) {
            throw new IOException(
                    "the head keeps " + MOST_UNFETCHED + " old jobs whose output nobody has fetched; fetch some with"
                            + " 'troupe logs' and 'troupe wait --output', or delete their folders in " + root);
        }
        JobId id = JobId.of(new SecureRandom().nextLong());
        JobFolder folder = folderOf(id);

        Files.createDirectories(upload.resolve("work"));
        new JobFolder(upload).writeStart(order);
        AtomicFile.rename(upload, folder.path());
        adopt(id, launcher.start(folder, id, order, launcher.patience(), List.of()));
        return folder.status().orElseThrow();
    }

    private synchronized void adopt(JobId job, ProcessRecord supervisor) throws IOException {
        if (watcher == null) {
            DriverLauncher.announce(root);
            watcher = Thread.ofPlatform().name("troupe-submitted").daemon().start(this::watch);
        }
        running.put(job, supervisor);
        runningChanged.accept(List.copyOf(running.keySet()));
    }

    /** Only a parent is told that a process has ended, and a supervisor may be an earlier head's child. */
    private void watch() {
        while (stillWatches()) {
            LockSupport.parkNanos(LOOK_EVERY.toNanos());
        }
    }

    private synchronized boolean stillWatches() {
        if (running.values().removeIf(supervisor -> !supervisor.isAlive())) {
            runningChanged.accept(List.copyOf(running.keySet()));
        }
        watcher = running.isEmpty() || closed ? null : watcher;
        return watcher != null;
    }

    /** Removes the oldest ended jobs, and returns how many of them stay for the sake of their output. */
    synchronized int forgetOldest() throws IOException {
        Map<Boolean, List<Path>> unfetched = foldersIn(root).stream()
                .filter(folder -> JobId.parse(String.valueOf(folder.getFileName()))
                        .filter(id -> !running.containsKey(id))
                        .isPresent())
                .skip(ENDED_KEPT)
                .collect(Collectors.partitioningBy(folder -> new JobFolder(folder).hasUnfetchedOutput()));
        unfetched.getOrDefault(false, List.of()).forEach(ScratchFolders::delete);
        return unfetched.getOrDefault(true, List.of()).size();
    }

    /** Is locked, as a job that is being started would look like one whose supervisor has died. */
    synchronized List<SubmissionRequest.Status> describe(@Nullable JobId job) throws IOException {
        if (job != null) {
            return folderOf(job).status().stream().toList();
        }
        List<SubmissionRequest.Status> all = new ArrayList<>();
        for (Path folder : foldersIn(root)) {
            try {
                new JobFolder(folder).status().ifPresent(all::add);
            } catch (IOException e) {
                LOG.warn("A submitted job is not listed: {}", e.getMessage());
            }
        }
        return all;
    }

    /** Returns once the jobs have ended. */
    static void stop(List<JobFolder> jobs) throws IOException, InterruptedException {
        Map<JobFolder, ProcessRecord> supervisors = new LinkedHashMap<>();
        for (JobFolder job : jobs) {
            job.supervisor().ifPresent(supervisor -> supervisors.put(job, supervisor));
        }
        supervisors.values().forEach(supervisor -> supervisor.find().ifPresent(ProcessHandle::destroy));
        if (!DetachedProcess.awaitEnd(supervisors.values(), STOP_TAKES)) {
            supervisors.values().forEach(supervisor -> supervisor.find().ifPresent(ProcessHandle::destroyForcibly));
        }
        for (JobFolder job : supervisors.keySet()) {
            job.writeStopIfUnsaid();
        }
    }

    /** Deletes a job that has ended. */
    synchronized void remove(JobId job) throws IOException, InterruptedException {
        // A supervisor ends a moment after it has written the outcome that its client has seen.
        Optional<ProcessRecord> supervisor = folderOf(job).supervisor();
        if (supervisor.isPresent()
                && (folderOf(job).outcome().isEmpty()
                        || !DetachedProcess.awaitEnd(List.of(supervisor.get()), STOP_TAKES))) {
            throw new TroupeException("job " + job + " is running; stop it first");
        }
        // Moved first, so that a crash cannot leave half a job.
        Path scratch = newUpload();
        AtomicFile.rename(folderOf(job).path(), scratch.resolve("removed"));
        ScratchFolders.delete(scratch);
    }

    static void stopAllIn(Path root) throws IOException, InterruptedException {
        stop(foldersIn(root).stream().map(JobFolder::new).toList());
    }

    @Override
    public void close() throws IOException {
        synchronized (this) {
            closed = true;
        }
        try {
            stopAllIn(root);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
