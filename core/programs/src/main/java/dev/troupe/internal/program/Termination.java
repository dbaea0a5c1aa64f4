package dev.troupe.internal.program;

import dev.troupe.internal.home.ProcessRecord;
import dev.troupe.internal.process.OwnedProcess;
import java.time.Duration;
import java.util.List;

/** Ends a program in good order. A wrapper such as sh dies of SIGTERM at once, which must not cost what it runs its grace. */
final class Termination {
    private static final Duration POLL = Duration.ofMillis(10);

    private Termination() {}

    /** Sends SIGTERM, and kills what is left once the program and its descendants have ended, or the grace has. */
    static void end(OwnedProcess process, Duration grace) throws InterruptedException {
        long deadline = System.nanoTime() + grace.toNanos();
        List<ProcessRecord> family = (process.linger() ? ProcessStatus.family(process.pid()) : List.<Long>of())
                .stream()
                        .flatMap(pid -> ProcessHandle.of(pid).flatMap(ProcessRecord::of).stream())
                        .toList();
        try {
            if (family.isEmpty()) {
                return;
            }
            process.signal("TERM");
            process.signal("CONT");
            await(family.subList(0, 1), deadline);
            // The program has had its chance to pass the signal on to other groups.
            family.stream()
                    .filter(each -> ProcessStatus.groupOf(each.pid()) != process.pid())
                    .forEach(each -> each.find().ifPresent(ProcessHandle::destroy));
            await(family, deadline);
        } finally {
            process.kill();
            family.forEach(each -> each.find().ifPresent(ProcessHandle::destroyForcibly));
        }
    }

    private static void await(List<ProcessRecord> processes, long deadline) throws InterruptedException {
        while (processes.stream().anyMatch(ProcessRecord::isAlive) && System.nanoTime() - deadline < 0) {
            Thread.sleep(POLL);
        }
    }
}
