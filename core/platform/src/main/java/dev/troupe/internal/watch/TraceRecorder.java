package dev.troupe.internal.watch;

import dev.troupe.internal.watch.Trace.Touch;
import dev.troupe.internal.watch.Trace.Use;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Gathers a {@link Trace}, from calls that have yet to act. */
final class TraceRecorder extends UseRecorder {
    /** What describes the machine or the process, and what a runtime keeps to start sooner or to be monitored. */
    private static final Pattern NO_INPUT = Pattern.compile(
            "/(proc|sys)(/.*)?|/dev(/(?!shm/).*)?|/etc/(hosts|hostname|resolv\\.conf|machine-id)"
                    + "|.*/(__pycache__|hsperfdata_[^/]*)(/.*)?",
            Pattern.DOTALL);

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

    @Override
    boolean isOwn(Path path) {
        return own.stream().anyMatch(path::startsWith);
    }

    @Override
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

    @Override
    synchronized void serves(String endpoint) {
        if (hasRoomForSocket()) {
            served.add(endpoint);
        }
    }

    @Override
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

    @Override
    synchronized void missed(String why) {
        if (gap == null) {
            gap = why;
            touches.clear();
        }
    }

    @Override
    synchronized void hindered(String why) {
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
