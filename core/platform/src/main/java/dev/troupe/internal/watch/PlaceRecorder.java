package dev.troupe.internal.watch;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.watch.Trace.Use;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers a {@link PlaceUse}. It hears of paths with no links in them, and reports them by the names that the program was given. */
final class PlaceRecorder extends UseRecorder {
    private static final String NAME_SERVER = Trace.port(53);

    private static final Pattern EXTENSION = Pattern.compile("(?<=.)\\.[^.]+(\\.(gz|bz2|xz|zst))?$");

    /** A path that was given, the folder that it really lies in, and its name less the extension. */
    private record GivenPath(File named, Path folder, String base) {}

    /** @param own false for a file that only lies beside a place, and so may be shared with others */
    private record FirstSight(String key, String stamp, String version, boolean own) {}

    private record NamesSeen(Path folder, Predicate<String> counts, Set<String> names) {
        static NamesSeen of(Path folder, Predicate<String> counts) {
            return new NamesSeen(
                    folder,
                    counts,
                    FileStamps.namesIn(folder.toFile()).stream().filter(counts).collect(Collectors.toSet()));
        }
    }

    private final List<GivenPath> places = new ArrayList<>();

    /** The names of the places, and of the links and the folders that are found there, by where those lead. */
    private final Map<Path, Path> roots = new HashMap<>();

    private final Map<Path, FirstSight> found = new HashMap<>();
    private final Map<String, NamesSeen> listings = new HashMap<>();
    private final Set<Path> written = new HashSet<>();

    private final Set<String> madeElsewhere = new HashSet<>();
    private @Nullable Path scratch;

    /** Those of the written that it may still have open, and the stamps of the others as it left them. */
    private final Set<Path> unfinished = new HashSet<>();

    private final Map<Path, String> finished = new HashMap<>();

    /** The keys of the files that threads were writing when they were let go. */
    private final Set<Object> leftOpen = new HashSet<>();

    /** The keys of the files that it has linked, or whose mode it has set. */
    private final Set<Object> retouched = new HashSet<>();

    private final InputEdits edits = new InputEdits();
    private final Set<String> served = new HashSet<>(Set.of(NAME_SERVER));
    private @Nullable String gap;
    private boolean onOtherMachines;
    private long misses;
    private long writes;

    PlaceRecorder(List<String> named) {
        for (String each : named) {
            File place = new File(each);
            roots.put(realOf(place), place.toPath());
            File folder = place.getParentFile();
            if (folder != null) {
                places.add(new GivenPath(
                        place,
                        realOf(folder),
                        EXTENSION.matcher(place.getName()).replaceFirst("")));
            }
        }
    }

    private static Path realOf(File file) {
        try {
            return file.getCanonicalFile().toPath();
        } catch (IOException _) {
            return file.toPath();
        }
    }

    /** Returns null if the path is not in a place, nor of a place's stem. */
    private @Nullable String ownKeyOf(Path path) {
        for (Path at = path; at != null; at = at.getParent()) {
            Path name = roots.get(at);
            for (GivenPath place : places) {
                String last = String.valueOf(at.getFileName());
                if (place.folder.equals(at.getParent()) && FileStamps.hasStem(last, place.named.getName())) {
                    name = place.named.toPath().resolveSibling(last);
                }
            }
            if (name != null) {
                return name.resolve(at.relativize(path)).toString();
            }
        }
        return null;
    }

    @Override
    synchronized void note(Path path, Use use) {
        if (found.size() + written.size() + madeElsewhere.size() > Trace.MOST_PATHS) {
            missed(Trace.TOO_MANY);
            return;
        }
        String key = ownKeyOf(path);
        boolean isWrite = use == Use.WRITE || use == Use.UPDATE || use == Use.APPEND;
        boolean beside = false;
        for (GivenPath place : places) {
            if (use == Use.LIST && place.folder.equals(path)) {
                listings.computeIfAbsent(
                        place.named + FileStamps.STEM,
                        _ -> NamesSeen.of(path, name -> FileStamps.hasStem(name, place.named.getName())));
            } else if (key == null && place.folder.equals(path.getParent())) {
                beside = true;
                // It may find a file by changing its own's name, as from s1_R1.fq to s1_R2.fq.
                if (use == Use.READ) {
                    find(
                            path,
                            new File(place.named.getParentFile(), String.valueOf(path.getFileName())).getPath(),
                            false,
                            false);
                }
            }
        }
        if (key != null) {
            find(path, key, true, isWrite);
            if (found.containsKey(path)) {
                edits.note(path, use);
            }
            if (use == Use.LIST || use == Use.IMPORT) {
                listings.computeIfAbsent(key + FileStamps.NAMES, _ -> NamesSeen.of(path, _ -> true));
            }
        }
        if (use == Use.PERMIT && (key != null || beside)) {
            OpenFiles.keyOf(path).ifPresent(retouched::add);
        }
        if (isWrite && key == null) {
            noteIfNamedAfterAPlace(path);
        }
        if (isWrite && (key != null || beside)) {
            writes++;
            written.add(path);
            finished.remove(path);
            if (key != null) {
                unfinished.add(path);
            }
        }
    }

    @Override
    synchronized void links(Path file) {
        if (found.containsKey(file)) {
            OpenFiles.keyOf(file).ifPresent(retouched::add);
        }
    }

    @Override
    synchronized void calls(StoppedThread thread, int number, long[] arguments) throws IOException {
        DescriptorCall call = DescriptorCall.of(number, arguments);
        if (call == DescriptorCall.IO_SETUP) {
            edits.missesWrites();
        } else if (call != null && edits.anyEdited()) {
            Path file = thread.pathOf(arguments[call.argument]);
            if (file != null && edits.beginsChange(file)) {
                writes++;
                if (call == DescriptorCall.MMAP) {
                    edits.mapped(file);
                }
            }
        }
    }

    /** No thread is within a call that changes a file. */
    synchronized void writesEnded() {
        edits.changesEnded();
    }

    synchronized void worksIn(File folder) {
        scratch = realOf(folder);
    }

    private void noteIfNamedAfterAPlace(Path path) {
        String name = String.valueOf(path.getFileName());
        for (GivenPath place : places) {
            if (FileStamps.hasStem(name, place.base) && (scratch == null || !path.startsWith(scratch))) {
                madeElsewhere.add(
                        place.folder.equals(path.getParent())
                                ? new File(place.named.getParentFile(), name).getPath()
                                : path.toString());
            }
        }
    }

    private void find(Path path, String key, boolean own, boolean isWrite) {
        if (key.indexOf('\uFFFD') >= 0) {
            missed(NO_TEXT);
        } else if (!found.containsKey(path)) {
            if (!isWrite && !written.contains(path)) {
                var _ = settledStampOf(path);
            }
            found.put(
                    path, new FirstSight(key, FileStamps.of(path.toFile()), FileStamps.versionOf(path.toFile()), own));
            if (own && Files.isSymbolicLink(path)) {
                Path target = realOf(path.toFile());
                if (ownKeyOf(target) == null) {
                    roots.put(target, Path.of(key));
                }
            }
        }
    }

    @Override
    boolean isOwn(Path path) {
        return false;
    }

    @Override
    synchronized void serves(String endpoint) {
        if (served.size() < Trace.MOST_PATHS) {
            served.add(endpoint);
        }
    }

    /** A server may use the files for it, as Docker's or an ssh server does. */
    @Override
    synchronized void asks(String endpoint, String address) {
        if (!served.contains(endpoint)) {
            gap = gap == null ? "it asks the server at " + address : gap;
            edits.missesWrites();
            onOtherMachines |= endpoint.startsWith("port ");
        }
    }

    @Override
    synchronized void missed(String why) {
        gap = gap == null ? why : gap;
        edits.missesWrites();
        misses++;
    }

    @Override
    void hindered(String why) {
        missed(why);
    }

    synchronized void reachesOtherMachines() {
        onOtherMachines = true;
    }

    synchronized long misses() {
        return misses;
    }

    synchronized long writes() {
        return writes;
    }

    synchronized boolean isWriting() {
        return gap == null && !unfinished.isEmpty();
    }

    /** Takes the keys of the files that it can still write. Any later change to another is not its own. */
    synchronized void finishedWithAllBut(Set<Object> held) {
        unfinished.stream()
                .filter(path -> !Files.isSymbolicLink(path)
                        && OpenFiles.keyOf(path).filter(held::contains).isEmpty())
                .forEach(path -> finished.put(path, FileStamps.of(path.toFile())));
        unfinished.removeIf(finished::containsKey);
    }

    synchronized void leftWith(Set<Object> held) {
        leftOpen.addAll(held);
    }

    /** It may have written a file by another of its names. */
    private boolean wrote(Path path, Set<Object> keys) {
        return written.contains(path)
                || OpenFiles.keyOf(path).filter(keys::contains).isPresent();
    }

    synchronized PlaceUse use(Supplier<Set<String>> unread) {
        Set<Object> keys = new HashSet<>(leftOpen);
        written.stream()
                .filter(path -> !Files.isSymbolicLink(path))
                .forEach(path -> OpenFiles.keyOf(path).ifPresent(keys::add));
        Map<String, String> stamps = new TreeMap<>();
        Set<String> own = new HashSet<>();
        Set<String> changed = new HashSet<>();
        Map<String, String> versions = new HashMap<>();
        found.forEach((path, first) -> {
            String now = FileStamps.of(path.toFile());
            boolean wrote = wrote(path, keys);
            String stamp = !wrote ? first.stamp : gap == null ? finished.getOrDefault(path, now) : now;
            if (first.own || !wrote) {
                stamps.put(first.key, stamp);
                if (wrote) {
                    own.add(first.key);
                } else if (Files.isRegularFile(path)) {
                    boolean byItself =
                            OpenFiles.keyOf(path).filter(retouched::contains).isPresent();
                    versions.put(first.key, byItself ? InputUse.RETOUCHED : first.version);
                }
                if (!stamp.equals(now)) {
                    changed.add(first.key);
                }
            }
        });
        listings.forEach((key, first) -> {
            Set<String> now = NamesSeen.of(first.folder, first.counts).names;
            Set<String> left = Stream.concat(first.names.stream(), now.stream())
                    .filter(name -> (written.contains(first.folder.resolve(name)) ? now : first.names).contains(name))
                    .collect(Collectors.toSet());
            stamps.put(key, FileStamps.of(left));
            if (!left.equals(now)) {
                changed.add(key);
            }
        });
        return new PlaceUse(
                stamps,
                own,
                new HashSet<>(madeElsewhere),
                changed,
                gap == null || onOtherMachines ? Set.of() : unread.get(),
                edits.use(
                        versions,
                        path -> requireNonNull(found.get(path)).key,
                        path -> finished.getOrDefault(path, FileStamps.of(path.toFile()))),
                gap);
    }
}
