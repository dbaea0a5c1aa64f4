package dev.troupe.internal.watch;

import dev.troupe.internal.watch.Trace.Touch;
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
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gathers a {@link Trace}, from calls that have yet to act. */
final class TraceRecorder {
    static final String NO_TEXT = "it uses a file whose name is not text";

    /** What describes the machine or the process, and what a runtime keeps to start sooner or to be monitored. */
    private static final Pattern NO_INPUT = Pattern.compile(
            "/(proc|sys)(/.*)?|/dev(/(?!shm/).*)?|/etc/(hosts|hostname|resolv\\.conf|machine-id)"
                    + "|.*/(__pycache__|hsperfdata_[^/]*)(/.*)?",
            Pattern.DOTALL);

    private static final int MOST_LINKS = 40;

    /** How long a file's times may stand still, where they have fractions of a second and where they have none. */
    private static final Duration TICK = Duration.ofMillis(12);

    private static final Duration COARSE_TICK = Duration.ofSeconds(2);

    private final List<Path> own;
    private final Map<Path, Map<Use, Touch>> touches = new LinkedHashMap<>();
    private final Set<String> served = new HashSet<>();
    private final Map<String, String> asked = new HashMap<>();
    private @Nullable String gap;
    private boolean killed;

    /** Leaves out these folders, which have no links in their paths. */
    TraceRecorder(List<Path> own) {
        this.own = own;
    }

    /**
     * Follows a path as the kernel will for that thread, and notes the links on the way.
     *
     * @param last the use of a link at its end; null if that is not followed
     */
    Path resolve(int thread, Path path, @Nullable Use last) throws IOException {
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

    boolean isOwn(Path path) {
        return own.stream().anyMatch(path::startsWith);
    }

    synchronized void note(Path path, Use use) {
        if (gap != null
                || own.stream().anyMatch(each -> path.startsWith(each) || (use == Use.LOOK && each.startsWith(path)))
                || NO_INPUT.matcher(path.toString()).matches()) {
            return;
        }
        Map<Use, Touch> uses = touches.computeIfAbsent(path, _ -> new HashMap<>());
        if (touches.size() > Trace.MOST_PATHS) {
            missed(Trace.TOO_MANY);
        } else if (path.toString().indexOf('\uFFFD') >= 0) {
            missed(NO_TEXT);
        } else if (!uses.containsKey(use)) {
            boolean input = !uses.containsKey(Use.WRITE) && (use == Use.READ || use == Use.LOOK);
            String stamp = switch (use) {
                case LIST, IMPORT -> FolderNames.digestOf(path, use == Use.IMPORT);
                default -> input ? settledStampOf(path) : Trace.stampOf(path);
            };
            uses.put(use, new Touch(System.nanoTime(), path.toString(), use, stamp));
        }
    }

    /** Holds the program back until a change to the file would show in its times. */
    private static String settledStampOf(Path path) {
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

    synchronized void serves(String endpoint) {
        if (hasRoomForSocket()) {
            served.add(endpoint);
        }
    }

    synchronized void asks(String endpoint, String address) {
        if (hasRoomForSocket()) {
            asked.putIfAbsent(endpoint, address);
        }
    }

    private boolean hasRoomForSocket() {
        if (served.size() + asked.size() >= Trace.MOST_PATHS) {
            missed("it uses over " + Trace.MOST_PATHS + " sockets");
        }
        return gap == null;
    }

    synchronized void missed(String why) {
        if (gap == null) {
            gap = why;
            touches.clear();
        }
    }

    synchronized void killed(String why) {
        gap = killed ? gap : why;
        killed = true;
    }

    synchronized boolean isKilled() {
        return killed;
    }

    synchronized Trace trace() {
        return new Trace(
                touches.values().stream()
                        .flatMap(uses -> uses.values().stream())
                        .toList(),
                Set.copyOf(served),
                Map.copyOf(asked),
                gap,
                killed);
    }
}
