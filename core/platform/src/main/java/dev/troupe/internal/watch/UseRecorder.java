package dev.troupe.internal.watch;

import dev.troupe.internal.watch.Trace.Use;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Hears what a program's calls are about to use. */
abstract class UseRecorder {
    static final String NO_TEXT = "it uses a file whose name is not text";

    private static final int MOST_LINKS = 40;

    /** How long a file's times may stand still, where they have fractions of a second and where they have none. */
    private static final Duration TICK = Duration.ofMillis(12);

    private static final Duration COARSE_TICK = Duration.ofSeconds(2);

    abstract void note(Path path, Use use);

    /** A process has become a program. */
    void started(StoppedThread thread) throws IOException {}

    /** A file is about to be run by its path. */
    void runs(Path file) {}

    /** A file is about to get another name. */
    void links(Path file) {}

    /** A thread has stopped at a call of any kind. */
    void calls(StoppedThread thread, int number, long[] arguments) throws IOException {}

    /** Returns whether a path is in a folder that only the program has. */
    abstract boolean isOwn(Path path);

    abstract void serves(String endpoint);

    abstract void asks(String endpoint, String address);

    /** Some of what it uses will not be heard of. The reason follows "as" in a sentence. */
    abstract void missed(String why);

    /** Its next call would not act as it does unwatched. */
    abstract void hindered(String why);

    /**
     * Follows a path as the kernel will for that thread, and notes the links on the way.
     *
     * @param last the use of a link at its end; null if that is not followed
     */
    final Path resolve(int thread, Path path, @Nullable Use last) throws IOException {
        Deque<Path> steps = new ArrayDeque<>();
        path.forEach(steps::add);
        Path at = Path.of("/");
        for (int links = 0; !steps.isEmpty(); ) {
            at = at.resolve(steps.remove()).normalize();
            Use ofLink = steps.isEmpty() ? last : Use.READ;
            if (at.toString().equals("/proc/self") || at.toString().equals("/proc/thread-self")) {
                at = Path.of("/proc/" + thread);
            } else if (ofLink != null && links < MOST_LINKS && Files.isSymbolicLink(at)) {
                links++;
                note(at, ofLink);
                Path target;
                try {
                    target = at.resolveSibling(Files.readSymbolicLink(at));
                } catch (IOException _) {
                    // It has gone, or is another user's process: the call fails too.
                    continue;
                }
                List<Path> names = new ArrayList<>();
                target.forEach(names::add);
                names.reversed().forEach(steps::addFirst);
                at = Path.of("/");
            } else if (!steps.isEmpty() && steps.element().toString().equals("..")) {
                // The way back up is open only if this is there.
                note(at, Use.LOOK);
            }
        }
        return at;
    }

    /** Holds the program back until a change to the file would show in its times. */
    static String settledStampOf(Path path) {
        Map<String, Object> status = Trace.statusOf(path);
        String stamp = Trace.stampOf(status);
        if (!stamp.equals(Trace.ABSENT) && !stamp.equals(Trace.FOLDER)) {
            Instant changed = Trace.lastChangeIn(status);
            Duration tick = changed.get(ChronoField.NANO_OF_SECOND) == 0 ? COARSE_TICK : TICK;
            Duration age = Duration.between(changed, Instant.now());
            if (age.abs().compareTo(tick) < 0) {
                LockSupport.parkNanos(tick.minus(age).toNanos());
            }
        }
        return stamp;
    }
}
