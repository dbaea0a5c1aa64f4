package dev.troupe.internal.command;

import dev.troupe.internal.watch.FileStamps;
import java.io.File;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.NavigableSet;
import java.util.SequencedMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Finds the files that a program may take with a name that it is given. It lists a folder once, and so misses what comes later. */
public final class NearbyFiles {
    private static final int MOST_LISTINGS = 64;

    /** A folder's time is coarse, so one that is younger than this could change again without showing it. */
    private static final long SETTLED_MS = 2000;

    /** @param timeMs the folder's, or -1 if that was too young to go by */
    private record Listing(NavigableSet<String> names, long timeMs) {}

    private final SequencedMap<File, Listing> listings = new LinkedHashMap<>();

    /** Has those folders listed again in which files may have come or gone. */
    public void forgetChanged() {
        listings.entrySet()
                .removeIf(each -> each.getValue().timeMs != each.getKey().lastModified());
    }

    /** Returns a file's side files, as {@code ref.fa.fai}; or if there is no such file, those of that stem, as {@code s1_R1.fq}. */
    public List<File> goingWith(File named) {
        File folder = named.getParentFile();
        if (folder == null
                || named.isDirectory()
                || ScriptText.isInstalled(named)
                || folder.getPath().matches("/|/(proc|sys|dev)(/.*)?")) {
            return List.of();
        }
        return (named.exists() ? Stream.of(".") : FileStamps.STEM_ENDS.stream())
                .map(named.getName()::concat)
                .flatMap(start -> namesIn(folder).subSet(start, start + Character.MAX_VALUE).stream())
                .map(name -> new File(folder, name))
                .filter(File::isFile)
                .toList();
    }

    /** Returns the names in a path's folder that have its stem, its own among them. */
    public List<String> namesOfStem(File named) {
        String stem = named.getName();
        File folder = named.getParentFile();
        if (folder == null) {
            return List.of();
        }
        return Stream.concat(
                        Stream.of(stem).filter(namesIn(folder)::contains),
                        FileStamps.STEM_ENDS.stream()
                                .map(stem::concat)
                                .flatMap(start -> namesIn(folder).subSet(start, start + Character.MAX_VALUE).stream()))
                .toList();
    }

    /** The pattern's only wildcard is {@code *}. */
    List<File> matching(File folder, String pattern) {
        PathMatcher matcher = FileSystems.getDefault().getPathMatcher("glob:" + pattern);
        return namesIn(folder).stream()
                .filter(name -> !name.startsWith(".") && matcher.matches(Path.of(name)))
                .map(name -> new File(folder, name))
                .filter(File::isFile)
                .toList();
    }

    private NavigableSet<String> namesIn(File folder) {
        if (listings.size() > MOST_LISTINGS) {
            listings.pollFirstEntry();
        }
        return listings.computeIfAbsent(folder, NearbyFiles::list).names;
    }

    private static Listing list(File folder) {
        long timeMs = folder.lastModified();
        boolean settled = timeMs < System.currentTimeMillis() - SETTLED_MS;
        return new Listing(new TreeSet<>(FileStamps.namesIn(folder)), settled ? timeMs : -1);
    }
}
