package dev.troupe.internal.autoscaler.slurm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.autoscaler.slurm.Slurm.Job;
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
                        new Job("7", "RUNNING", "None", "mine", "east"),
                        new Job("7", "PENDING", "Priority", "troupe:a:b", "west")),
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
                    List.of(new Job("67108871", state, "None", "job", "")),
                    Slurm.parse("67108871|REVOKED|None|job\n67108871|" + state + "|None|job\n"));
        }
    }

    @Test
    void aRevokedJobWithNoSiblingInSightNeitherWaitsForEverNorIsForgotten() {
        Job job = Slurm.parse("67108871|REVOKED|None|job\n").getFirst();

        assertTrue(job.hasStarted());
        assertFalse(job.hasEnded());
    }

    @Test
    void manyCallersShareAFewRunsOfSqueueAndNoneSeesAnEarlierQueue() throws Exception {
        AtomicInteger runs = new AtomicInteger();
        QueueReader reader = new QueueReader(() -> Slurm.parse(runs.incrementAndGet() + "|RUNNING|None|job"));
        List<Job> earlier = reader.fresh();

        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (var seen : threads.invokeAll(Collections.<Callable<List<Job>>>nCopies(100, reader::fresh))) {
                assertFalse(seen.get().equals(earlier));
            }
        }

        assertTrue(runs.get() < 10, runs + " runs");
    }
}
