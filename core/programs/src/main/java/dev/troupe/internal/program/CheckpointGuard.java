package dev.troupe.internal.program;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells whether a program can have touched its files since it made the report that has just been read. */
final class CheckpointGuard {
    /** A process that waits for a disk, or for a child to start, may take long to stop. */
    private static final Duration STOPS_WITHIN = Duration.ofSeconds(2);

    private static final String BUFFERED = "more output came with the report, as it does if output is buffered";
    private static final String RELAYED = "the report came through another process, such as tee";
    private static final String UNHELD = "the thread or process that made the report could not be held";

    /** A shell flushes after each command, and these tools end at once. */
    private static final Set<String> SHELLS =
            Set.of("sh", "dash", "bash", "zsh", "busybox", "echo", "printf", "cat", "jq");

    private final long leader;
    private final @Nullable HeldOutput output;
    private List<Long> family = List.of();
    private boolean relayed;

    CheckpointGuard(long leader, @Nullable HeldOutput output) {
        this.leader = leader;
        this.output = output;
    }

    /** Waits until the program's group has come to rest. The other methods speak of this moment. */
    void awaitStop() throws InterruptedException {
        long deadline = System.nanoTime() + STOPS_WITHIN.toNanos();
        while (isHeld(leader) && ProcessStatus.isRunning(leader) && System.nanoTime() - deadline < 0) {
            Thread.sleep(1);
        }
        family = ProcessStatus.family(leader);
        // The others have their signal, but a thread in one of them may be ahead of it.
        while (family.stream().anyMatch(pid -> isHeld(pid) && isWriter(pid) && ProcessStatus.isRunning(pid))
                && System.nanoTime() - deadline < 0) {
            Thread.sleep(1);
        }
        relayed |= family.stream().anyMatch(this::relays);
    }

    private boolean isHeld(long pid) {
        return output != null && output.holds(pid);
    }

    private boolean isWriter(long pid) {
        return output != null
                && ProcessStatus.target(pid, "1").equals(output.path().toString());
    }

    /** Tells a process that passes on what another of the family prints, or reads a pipe as a filter does. */
    private boolean relays(long pid) {
        if (!isWriter(pid)) {
            return false;
        }
        List<String> open = ProcessStatus.names(pid, "fd").stream()
                .map(each -> ProcessStatus.target(pid, each))
                .toList();
        return (ProcessStatus.target(pid, "0").startsWith("pipe:") && isAtWrite(pid))
                || family.stream()
                        .filter(other -> other != pid)
                        .map(other -> ProcessStatus.target(other, "1"))
                        .anyMatch(its -> (its.startsWith("pipe:") && open.contains(its))
                                || (its.startsWith("/dev/pts/") && open.contains("/dev/ptmx")));
    }

    private boolean isAtWrite(long pid) {
        return output != null
                && ProcessStatus.isStoppedAtWrite(pid, output.path().toString());
    }

    /** Returns whether a shell script printed the report, which then cannot have waited in a buffer. */
    boolean isShellsReport() {
        List<Long> atWrite = family.stream().filter(this::isAtWrite).toList();
        List<Long> writers =
                atWrite.isEmpty() ? family.stream().filter(this::isWriter).toList() : atWrite;
        return !writers.isEmpty()
                && writers.stream().map(ProcessStatus::program).allMatch(SHELLS::contains);
    }

    /** Takes a report, and returns a file in the folder that was saved while that waited in a buffer. */
    Optional<Path> savedSinceReport(Path folder) {
        return output == null ? Optional.empty() : output.unflushed.reported(family, folder);
    }

    /** Takes a report, and returns why it may have waited in a buffer of a JVM or a Go program while the folder was saved. */
    Optional<String> managedSuspicion(Path folder) throws IOException {
        return output == null
                ? Optional.empty()
                : output.managed.reported(family.stream().filter(this::isWriter).toList(), folder);
    }

    boolean seesBuffer() {
        return output != null && output.unflushed.isKnown();
    }

    /** Returns a file in the folder that the program has open for writing. */
    Optional<String> unfinishedIn(Path folder) throws IOException {
        Path real = folder.toRealPath();
        Path base = Files.isDirectory(real) ? real : requireNonNull(real.getParent());
        return family.stream()
                .flatMap(pid -> ProcessStatus.names(pid, "fd").stream()
                        .filter(each -> (ProcessStatus.target(pid, each) + "/").startsWith(real + "/")
                                && ProcessStatus.overwrites(pid, each))
                        .map(each -> ProcessStatus.target(pid, each)
                                .substring(base.toString().length() + 1)))
                .findFirst();
    }

    /** Returns when the program last wrote its output, by the clock that stamps this folder, if that is known. */
    Optional<FileTime> lastWrite(Path folder) throws IOException {
        return output != null
                        && Files.getAttribute(folder, "unix:dev").equals(Files.getAttribute(output.path(), "unix:dev"))
                ? Optional.of(Files.getLastModifiedTime(output.path()))
                : Optional.empty();
    }

    /**
     * Returns why the report may be older than the folder's content, if it may.
     *
     * @param alone whether nothing was read after it, nor a buffer's worth before it
     * @param changed when anything in the folder last changed
     */
    Optional<String> suspicion(boolean alone, Path folder, FileTime changed) throws IOException {
        Optional<FileTime> written = lastWrite(folder);
        if (relayed) {
            return Optional.of(RELAYED);
        } else if (!alone || (output != null && output.hasMore())) {
            return Optional.of(BUFFERED);
        }
        // Files are stamped in ticks of some milliseconds, so equal times prove nothing.
        return isHeldAtWrite()
                        || written.filter(time -> changed.compareTo(time) < 0).isPresent()
                ? Optional.empty()
                : Optional.of(UNHELD);
    }

    private boolean isHeldAtWrite() {
        List<Long> writers = family.stream().filter(this::isWriter).toList();
        return family.stream().anyMatch(this::isAtWrite)
                || (!writers.isEmpty()
                        && writers.stream()
                                .allMatch(pid -> isHeld(pid)
                                        && ProcessStatus.names(pid, "task").size() == 1));
    }
}
