package dev.troupe.internal.worker.core;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.worker.core.RunAllowance.Claim;
import dev.troupe.internal.worker.core.RunAllowance.Verdict;
import dev.troupe.internal.worker.core.RunAllowance.Wait;
import java.util.List;
import org.junit.jupiter.api.Test;

class RunAllowanceTest {
    private final RunAllowance allowance = new RunAllowance(100);

    private Verdict waits(long thread, Claim claim, long forMs) {
        return allowance.looked(List.of(new Wait(thread, 1, claim)), forMs, true);
    }

    @Test
    void everNewWaitsOnSemaphoresShareOneAllowanceAndEndNoJvm() {
        for (int thread = 0; thread < 100; thread++) {
            assertEquals(thread < 10 ? Verdict.RUN : Verdict.REST, waits(thread, Claim.PERMIT, 10));
        }
        assertEquals(Verdict.RUN, waits(1, Claim.READ_LOCK, 10));
    }

    @Test
    void aLockThatIsStillHeldAfterItsTimeEndsTheJvm() {
        assertEquals(Verdict.RUN, waits(1, Claim.HELD, 100));
        assertEquals(Verdict.END_JVM, waits(1, Claim.HELD, 1));
    }

    @Test
    void aGuessEndsTheJvmOnlyIfOneWaitGoesOn() {
        assertEquals(Verdict.RUN, waits(1, Claim.LIKELY, 100));
        assertEquals(Verdict.REST, waits(1, Claim.LIKELY, 60));
        assertEquals(Verdict.REST, waits(2, Claim.LIKELY, 60));
        assertEquals(Verdict.END_JVM, waits(2, Claim.LIKELY, 60));
    }

    @Test
    void aThreadThatOnlyWaitsBesideOthersUsesUpNothing() {
        for (int look = 0; look < 10; look++) {
            assertEquals(Verdict.RUN, allowance.looked(List.of(new Wait(1, 1, Claim.QUEUED)), 100, false));
        }
    }

    @Test
    void aThreadThatCanNeverBeSuspendedEndsTheJvm() {
        assertEquals(Verdict.RUN, allowance.unstoppable(599));
        assertEquals(Verdict.END_JVM, allowance.unstoppable(1));
    }
}
