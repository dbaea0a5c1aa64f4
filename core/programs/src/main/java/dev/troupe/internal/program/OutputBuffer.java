package dev.troupe.internal.program;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/**
 * Looks into a held program's buffer for standard output, to see whether a report was there before a save. Nothing else tells
 * a program that skips a save and from then on flushes one report late: its saves and writes alternate as a correct one's do.
 *
 * <p>The buffer is where the last report was written from, if that is in the C heap or in static data, as for stdio, iostream, Perl and Rust. Go
 * and the JVM pass other text through the same memory, and are left to {@link ManagedOutput}.
 */
final class OutputBuffer {
    private static final int BYTES = 4096;
    private static final int MOST_SAVES = 1000;
    private static final Duration STOPS_WITHIN = Duration.ofSeconds(1);
    private static final boolean AMD64 = System.getProperty("os.arch").equals("amd64");
    private static final long WRITE = AMD64 ? 1 : 64;

    /** The numbers of close and the renames. */
    private static final Set<Long> ENDS_SAVE = AMD64 ? Set.of(3L, 82L, 264L, 316L) : Set.of(57L, 38L, 276L);

    private final String fifo;

    /** What the buffer held as each file was saved, since the last report. */
    private final Map<Path, String> atSave = new HashMap<>();

    private long pid;
    private long address;
    private String atReport = "";

    OutputBuffer(String fifo) {
        this.fifo = fifo;
    }

    boolean isKnown() {
        return pid != 0;
    }

    /**
     * Waits for the writer after a brake has engaged. The kernel wakes the brake's reader first, and only then sends the signal and
     * tells the other watchers, so the writer may not even be stopping yet.
     */
    void awaitStop() {
        long deadline = System.nanoTime() + STOPS_WITHIN.toNanos();
        while (isKnown() && ProcessStatus.isBusy(pid) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(50_000);
        }
    }

    /** A program that has stopped anywhere else may have gone on to its report. */
    void saved(Path file) {
        if (isKnown()
                && atSave.size() < MOST_SAVES
                && ProcessStatus.isStopping(pid)
                && ProcessStatus.callOf(pid).stream().limit(1).anyMatch(ENDS_SAVE::contains)) {
            atSave.put(file, ProcessStatus.memory(pid, address, BYTES));
        }
    }

    /** Takes a report for which these processes are held, and returns a file in the folder that was saved while it waited. */
    Optional<Path> reported(List<Long> family, Path folder) {
        Map<Path, String> saves = Map.copyOf(atSave);
        atSave.clear();
        for (long each : family) {
            List<Long> call = ProcessStatus.callOf(each);
            if (call.size() > 3
                    && call.getFirst() == WRITE
                    && ProcessStatus.target(each, call.get(1).toString()).equals(fifo)
                    && ProcessStatus.isInHeapOrBelow(each, call.get(2))
                    && !GoBuffers.isGo(each)
                    && !ProcessStatus.isJvm(each)) {
                String before = atReport;
                pid = each;
                address = call.get(2);
                atReport = ProcessStatus.memory(pid, address, BYTES);
                String sent = atReport.substring(0, (int) Math.min(call.get(3), atReport.length()));
                // The same text again may just be what was left there.
                return saves.keySet().stream()
                        .filter(file -> file.startsWith(folder) || folder.startsWith(file))
                        .filter(file -> saves.getOrDefault(file, "").startsWith(sent) && !before.startsWith(sent))
                        .sorted()
                        .findFirst();
            }
        }
        return Optional.empty();
    }
}
