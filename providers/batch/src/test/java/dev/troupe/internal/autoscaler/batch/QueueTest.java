package dev.troupe.internal.autoscaler.batch;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class QueueTest {
    @Test
    void jobsOfOneIdOnTwoClustersAreToldApart() {
        assertEquals(
                List.of(
                        new BatchJob("7", "mine", BatchJob.Phase.STARTED, "RUNNING", "east"),
                        new BatchJob("7", "troupe:a:b", BatchJob.Phase.QUEUED, "PENDING: Priority", "west")),
                Slurm.parse("""
                        CLUSTER: east
                        JOBID|STATE|REASON|NAME
                        7|RUNNING|None|mine

                        CLUSTER: west
                        JOBID|STATE|REASON|NAME
                        7|PENDING|Priority|troupe:a:b
                        """));
    }

    @Test
    void aRevokedJobStandsAsItsSiblingDoes() {
        for (String state : List.of("PENDING", "RUNNING", "COMPLETED")) {
            assertEquals(
                    List.of(state),
                    Slurm.parse("67108871|REVOKED|None|job\n67108871|" + state + "|None|job\n").stream()
                            .map(BatchJob::state)
                            .toList());
        }
    }

    @Test
    void aRevokedJobWithNoSiblingInSightNeitherWaitsForEverNorIsForgotten() {
        BatchJob job = Slurm.parse("67108871|REVOKED|None|job\n").getFirst();

        assertEquals(BatchJob.Phase.STARTED, job.phase());
        assertFalse(job.hasEnded());
    }

    @Test
    void manyCallersShareAFewRunsOfSqueueAndNoneSeesAnEarlierQueue() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        QueueReader reader = new QueueReader(() -> Slurm.parse(runs.incrementAndGet() + "|RUNNING|None|job"));
        List<BatchJob> earlier = reader.fresh();

        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (var seen : threads.invokeAll(Collections.<Callable<List<BatchJob>>>nCopies(100, reader::fresh))) {
                assertFalse(seen.get().equals(earlier));
            }
        }

        assertTrue(runs.get() < 10, runs + " runs");
    }
}
