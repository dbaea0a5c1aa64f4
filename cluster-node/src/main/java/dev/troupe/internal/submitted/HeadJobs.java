package dev.troupe.internal.submitted;

import dev.troupe.internal.link.IdlePools;
import dev.troupe.internal.wire.DurableMessage;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.RecordId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ThreadPoolExecutor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that a head does for submitted jobs. It puts the parts together, and takes the frames of durable jobs' records. */
public final class HeadJobs implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(HeadJobs.class);

    final Submissions own;
    final DurableJobs durable;
    final JobEndings endings;
    final DurableAttempts attempts;
    final JobStorage storage;
    private final HeadSite site;
    private final DurableRecords records;
    private final StorageSweeper sweeper;

    /** Keeps the records' frames in order, and off the threads that carry them. */
    private final ThreadPoolExecutor orders = IdlePools.of(1, "troupe-durable-orders");

    private final Map<Boolean, List<JobId>> runningByDurability = new TreeMap<>();

    /** The caller has locked the state directory. */
    public HeadJobs(HeadSite site) {
        this.site = site;
        DriverLauncher launcher = new DriverLauncher(
                site.state().toAbsolutePath().normalize(),
                site.address(),
                site.setting("troupe.cluster.give-up-after"));
        storage = new JobStorage(site.storage(), site.name(), site.member()::clusterId);
        records = new DurableRecords(site);
        own = new Submissions(launcher, jobs -> running(false, jobs));
        attempts = new DurableAttempts(site, launcher, storage, jobs -> running(true, jobs));
        durable = new DurableJobs(site, records, storage);
        endings = new JobEndings(site.address(), own, durable);
        sweeper = new StorageSweeper(site, records, storage);
    }

    private void running(boolean areDurable, List<JobId> jobs) {
        synchronized (runningByDurability) {
            runningByDurability.put(areDurable, jobs);
            site.runningChanged()
                    .accept(runningByDurability.values().stream()
                            .flatMap(List::stream)
                            .toList());
        }
    }

    /** Takes up what an earlier head has left. */
    public void takeOver() throws IOException {
        own.takeOver();
        attempts.takeOver();
    }

    /** Takes a frame from a durable job's record. It does not block. */
    public void receive(Frame frame) {
        JobId key = JobId.parse(((RecordId) frame.from()).key()).orElseThrow();
        for (Message message : frame.messages()) {
            switch (message) {
                case DurableMessage.Answer answer -> records.answered(answer);
                case DurableMessage.Release release -> orders.execute(() -> attempts.release(release.attempt()));
                case DurableMessage.Run order -> orders.execute(() -> run(key, order));
                default -> throw new IllegalArgumentException("a durable job's record cannot tell a head " + message);
            }
        }
    }

    private void run(JobId key, DurableMessage.Run order) {
        try {
            attempts.run(key, order);
        } catch (IOException e) {
            LOG.warn("An attempt at durable job {} has not begun: {}", key, e.getMessage());
        }
    }

    /** Stops the jobs in a head's state directory that are not durable. */
    public static void stopOwn(Path state) throws IOException, InterruptedException {
        Submissions.stopAllIn(Submissions.rootIn(state));
    }

    /** Stops every driver in the state directory of a head that has ended. The next head goes on with the durable jobs. */
    public static void stopAll(Path state) throws IOException, InterruptedException {
        stopOwn(state);
        Submissions.stopAllIn(DurableAttempts.rootIn(state));
    }

    @Override
    public void close() throws IOException {
        try (storage;
                attempts;
                own;
                sweeper) {
            // Or the two kinds of driver would take their grace one after the other.
            attempts.beginSuspending();
        } finally {
            var _ = orders.shutdownNow();
        }
    }
}
