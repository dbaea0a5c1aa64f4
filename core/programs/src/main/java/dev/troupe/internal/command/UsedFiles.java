package dev.troupe.internal.command;

import dev.troupe.internal.cache.CacheKeys;
import dev.troupe.internal.cache.FileDigests;
import dev.troupe.internal.watch.FolderNames;
import dev.troupe.internal.watch.Trace;
import dev.troupe.internal.watch.Trace.Touch;
import dev.troupe.internal.watch.Trace.Use;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the result of a command that has run depends on at one node.
 *
 * @param parts the names of the parts of its key that stand for files
 * @param trouble why no key can stand for it, in words that follow "as"
 */
record UsedFiles(
        Set<String> parts,
        Set<String> served,
        Map<String, String> asked,
        @Nullable String trouble,
        boolean killed) implements Serializable {
    private static final String FILE = "the file ";
    private static final String STATUS = "the size or time of ";
    private static final String FOLDER = "the folder ";
    private static final String MODULES = "the modules in ";

    /** What these make of a file depends on more than its content. Most programs ask for a file's status, and ignore it. */
    private static final Pattern HEED_STATUS =
            Pattern.compile(".*/bin/(stat|ls|find|date|g?make|ninja|(g|bsd)?tar|cpio|pax|zip|7z[az]?|gzip|pigz|rsync)");

    private static final Pattern SYSTEM = Pattern.compile("/(usr/(?!(local/)?src/)|(lib(64)?|s?bin|etc)/).*");

    static UsedFiles unknown(String why) {
        return new UsedFiles(Set.of(), Set.of(), Map.of(), why, false);
    }

    /** Takes the traces of all its processes at this node, and compares them with the files as they are now. */
    static UsedFiles of(List<Trace> traces) {
        Set<String> served = new HashSet<>();
        Map<String, String> asked = new HashMap<>();
        List<String> troubles = new ArrayList<>();
        for (Trace trace : traces) {
            served.addAll(trace.served());
            asked.putAll(trace.asked());
            if (trace.gap() != null) {
                troubles.add(trace.killed() ? 0 : troubles.size(), trace.gap());
            }
        }
        Set<String> parts = new TreeSet<>();
        traces.stream()
                .flatMap(trace -> trace.touches().stream())
                .sorted(Comparator.comparingLong(Touch::atNanos))
                .collect(Collectors.groupingBy(Touch::path, TreeMap::new, Collectors.toList()))
                .forEach((path, touches) -> settle(Path.of(path), touches, parts, troubles));
        // It may have picked from a listing by time, as `ls -t` does.
        traces.stream()
                .flatMap(trace -> trace.touches().stream())
                .filter(touch -> touch.use() == Use.LOOK && parts.contains(FILE + touch.path()))
                .map(touch -> Path.of(touch.path()))
                .filter(path -> parts.contains(FOLDER + path.getParent()) && Files.exists(path))
                .forEach(path -> parts.add(STATUS + path));
        if (traces.stream()
                .flatMap(trace -> trace.touches().stream())
                .anyMatch(touch -> touch.use() == Use.READ
                        && HEED_STATUS.matcher(touch.path()).matches())) {
            List.copyOf(parts).stream()
                    .filter(part -> part.startsWith(FILE))
                    .map(part -> part.substring(FILE.length()))
                    .filter(path -> !SYSTEM.matcher(path).matches() && Files.isRegularFile(Path.of(path)))
                    .forEach(path -> parts.add(STATUS + path));
        }
        new HeededTimes(traces)
                .paths().stream().filter(path -> parts.contains(FILE + path)).forEach(path -> parts.add(STATUS + path));
        return new UsedFiles(
                parts,
                served,
                asked,
                troubles.isEmpty() ? null : troubles.getFirst(),
                traces.stream().anyMatch(Trace::killed));
    }

    /** What it has written counts as it has left it. What it has read before that must not have changed. */
    private static void settle(Path path, List<Touch> touches, Set<String> parts, List<String> troubles) {
        Set<Use> uses =
                touches.stream().map(Touch::use).collect(Collectors.toCollection(() -> EnumSet.noneOf(Use.class)));
        String now = Trace.stampOf(path);
        Touch first = touches.getFirst();
        boolean temporary = first.use() == Use.WRITE && first.stamp().equals(Trace.ABSENT) && now.equals(Trace.ABSENT);
        if (temporary || uses.equals(Set.of(Use.APPEND))) {
            return;
        }
        // Programs look at a file before they replace it. One that has found a file and removed it would not find it
        // again.
        boolean rewritten = uses.contains(Use.WRITE) || uses.contains(Use.PERMIT);
        boolean gone = now.equals(Trace.ABSENT);
        for (Touch touch :
                touches.stream().takeWhile(each -> each.use() != Use.WRITE).toList()) {
            boolean holds = switch (touch.use()) {
                case LOOK ->
                    touch.stamp().equals(now)
                            || (rewritten && (!gone || touch.stamp().equals(Trace.FOLDER)));
                case READ -> touch.stamp().equals(now);
                case LIST, IMPORT -> touch.stamp().equals(FolderNames.digestOf(path, touch.use() == Use.IMPORT));
                case UPDATE -> touch.stamp().equals(now) || !(uses.contains(Use.READ) || uses.contains(Use.LOOK));
                case PERMIT -> true;
                case APPEND, WRITE -> false;
            };
            if (!holds) {
                troubles.add((now.equals(Trace.FOLDER) ? FOLDER : FILE) + path + " changed while it ran");
            }
        }
        if (uses.contains(Use.LIST) || uses.contains(Use.IMPORT)) {
            parts.add((uses.contains(Use.LIST) ? FOLDER : MODULES) + path);
        }
        boolean regular = Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS);
        if (uses.contains(Use.READ)
                && !uses.contains(Use.WRITE)
                && !regular
                && !Files.isSymbolicLink(path)
                && Files.exists(path)
                && !Files.isDirectory(path)) {
            troubles.add("it reads " + path + ", which is a pipe or a device");
        }
        parts.add((regular && Set.of(Use.LOOK, Use.PERMIT).containsAll(uses) ? STATUS : FILE) + path);
    }

    /** Returns a digest for each of these parts that stands for a file, as that is now. */
    static Map<String, String> digestsOf(Collection<String> parts) {
        Map<String, String> digests = new TreeMap<>();
        for (String part : parts) {
            String kind = part.substring(0, Math.max(part.indexOf('/'), 0));
            if (Set.of(FILE, STATUS, FOLDER, MODULES).contains(kind)) {
                digests.put(part, CacheKeys.of(List.of(stateOf(kind, part.substring(kind.length())))));
            }
        }
        return digests;
    }

    private static String stateOf(String kind, String name) {
        try {
            Path path = Path.of(name);
            if (kind.equals(FOLDER) || kind.equals(MODULES)) {
                return FolderNames.digestOf(path, kind.equals(MODULES));
            }
            PosixFileAttributes status =
                    Files.readAttributes(path, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            if (status.isSymbolicLink()) {
                return "a link to " + Files.readSymbolicLink(path);
            }
            String access = " " + Files.isReadable(path) + Files.isWritable(path) + Files.isExecutable(path);
            if (!status.isRegularFile()) {
                return status.isDirectory() + access + (kind.equals(STATUS) ? status.lastModifiedTime() : "");
            }
            return (kind.equals(FILE)
                            ? FileDigests.of(path.toFile())
                            : status.size() + " " + status.lastModifiedTime()
                                    + new TreeMap<>(Files.readAttributes(path, "unix:uid,gid,mode")))
                    + access;
        } catch (IOException | InvalidPathException e) {
            return e.getClass().getName();
        }
    }
}
