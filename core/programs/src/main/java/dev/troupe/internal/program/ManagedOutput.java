package dev.troupe.internal.program;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;

/**
 * Does for a JVM or a Go program what {@link OutputBuffer} does for one in C: it tells whether a report can have waited in a buffer
 * while its folder was saved again.
 */
final class ManagedOutput {
    private static final Duration STOPS_WITHIN = Duration.ofSeconds(1);

    /** The first save after a report is always looked at, and others until looking has taken this long. */
    private static final Duration LOOKING = Duration.ofSeconds(1);

    /** A JVM in which so many reports were not found writes them from no buffer that can be seen, and a search reads all its memory. */
    private static final int MOST_SEARCHES = 2;

    private static final int MOST_TEXT = 16 << 10;
    private static final String WAITED =
            "the report was still in its buffer when it saved; save first, and then print and flush the report"
                    + " and any copy of it for a log";

    private final String fifo;
    private final Set<Path> named = new HashSet<>();

    /** The reports that were in the JVM's buffers at saves since the last report. */
    private final Set<String> waiting = new HashSet<>();

    private long jvm;
    private long reporter;
    private boolean reporterIsMain;

    /** Where its heap ends, or 0 until a report has been found there. */
    private long heapLimit;

    private int searches;
    private boolean looked;
    private long lookingNanos;
    private long goProgram;
    private boolean goBuffers;

    ManagedOutput(String fifo) {
        this.fifo = fifo;
    }

    /** A brake wakes its reader before the program has stopped. */
    void awaitStop() {
        long deadline = System.nanoTime() + STOPS_WITHIN.toNanos();
        while (jvm != 0 && ProcessStatus.isBusy(reporter) && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(50_000);
        }
    }

    void saved(Path file) {
        if (heapLimit == 0
                || lookingNanos > LOOKING.toNanos()
                || named.stream().noneMatch(folder -> file.startsWith(folder) || folder.startsWith(file))
                || ProcessStatus.threadAtWrite(jvm, fifo).isPresent()
                // Only the main thread stops at once. Another may have gone on to print a report that is in time.
                || (!reporterIsMain && ProcessStatus.callOf(jvm, reporter).isEmpty())) {
            return;
        }
        long began = System.nanoTime();
        waiting.addAll(JvmBuffers.waitingReports(jvm, heapLimit));
        looked = true;
        lookingNanos += System.nanoTime() - began;
    }

    /** Takes a report that names a folder, and returns why it may be older than the folder's last save, and what to do. */
    Optional<String> reported(List<Long> writers, Path folder) throws IOException {
        Set<String> atSaves = Set.copyOf(waiting);
        boolean seen = looked;
        waiting.clear();
        looked = false;
        lookingNanos = 0;
        boolean again = !named.add(folder);
        named.add(folder.toRealPath());
        for (long pid : writers) {
            if (ProcessStatus.isJvm(pid)) {
                Optional<Long> thread = ProcessStatus.threadAtWrite(pid, fifo);
                if (thread.isPresent()) {
                    return reportedByJvm(pid, thread.get(), atSaves, seen);
                }
            } else if (again && pid != goProgram && GoBuffers.isGo(pid)) {
                goProgram = pid;
                goBuffers = GoBuffers.wrapStandardOutput(pid);
            }
        }
        if (goBuffers && writers.contains(goProgram)) {
            return Optional.of("it buffers its standard output, so a report may be older than the last save;"
                    + " print each with fmt.Println");
        }
        return writers.contains(jvm) && !atSaves.isEmpty() ? Optional.of(WAITED) : Optional.empty();
    }

    private Optional<String> reportedByJvm(long pid, long thread, Set<String> atSaves, boolean seen) {
        boolean known = pid == jvm;
        heapLimit = known ? heapLimit : 0;
        searches = known ? searches : 0;
        jvm = pid;
        reporter = thread;
        reporterIsMain = ProcessStatus.javaMainThread(pid).equals(Optional.of(thread));
        List<Long> call = ProcessStatus.callOf(pid, thread);
        String sent = call.size() > 3
                ? JvmBuffers.essenceOf(ProcessStatus.memory(pid, call.get(2), (int) Math.min(call.get(3), MOST_TEXT)))
                : "";
        if (atSaves.stream().anyMatch(sent::contains)) {
            return Optional.of(WAITED);
        }
        // While a report is written it is in a buffer still, which shows that this JVM's can be seen.
        if (heapLimit == 0 && searches < MOST_SEARCHES) {
            searches++;
            heapLimit = LongStream.of(JvmBuffers.LOW_HEAP, Long.MAX_VALUE)
                    .filter(limit -> !JvmBuffers.waitingReports(pid, limit).isEmpty())
                    .findFirst()
                    .orElse(0);
        }
        return !known || seen
                ? Optional.empty()
                : Optional.of("its buffers could not be seen as it saved, so a report may have waited there;"
                        + " save, and then print with System.out.println, on the main thread");
    }
}
