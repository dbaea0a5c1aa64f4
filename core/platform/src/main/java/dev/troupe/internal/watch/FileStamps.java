package dev.troupe.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;

/** Stamps that are the same on all machines which share a disk. A stamp's key is a path, perhaps with one of the endings here. */
public final class FileStamps {
    /** Ends the key of the names in a folder. */
    public static final String NAMES = "/";

    /** Ends the key of the names beside a path that have its stem. */
    public static final String STEM = "//";

    /** What may follow a stem in a name. */
    public static final List<String> STEM_ENDS = List.of(".", "_", "-");

    private FileStamps() {}

    /** It follows links. Of a folder, a pipe or a device it says only what that is. */
    public static String of(File file) {
        try {
            BasicFileAttributes status = Files.readAttributes(file.toPath(), BasicFileAttributes.class);
            if (status.isRegularFile()) {
                return status.size() + " " + status.lastModifiedTime().toMillis();
            }
            return status.isDirectory() ? Trace.FOLDER : "special";
        } catch (IOException | InvalidPathException _) {
            return Trace.ABSENT;
        }
    }

    /** Returns what differs after any change, even one that keeps the size and time, but also after {@code chmod} or {@code ln}. It follows links. */
    public static String versionOf(File file) {
        try {
            Map<String, Object> status = Files.readAttributes(file.toPath(), "unix:ctime,ino");
            return status.get("ino") + " " + status.get("ctime");
        } catch (IOException | InvalidPathException _) {
            return Trace.ABSENT;
        }
    }

    public static String of(Collection<String> names) {
        return UUID.nameUUIDFromBytes(String.join("/", new TreeSet<>(names)).getBytes(UTF_8))
                .toString();
    }

    public static List<String> namesIn(File folder) {
        String[] names = folder.list();
        return names == null ? List.of() : List.of(names);
    }

    /** Returns whether a name is the stem, or goes on from it as {@code s1.bam} and {@code s1_R1.fq} do from {@code s1}. */
    public static boolean hasStem(String name, String stem) {
        return name.equals(stem) || STEM_ENDS.stream().anyMatch(end -> name.startsWith(stem + end));
    }
}
