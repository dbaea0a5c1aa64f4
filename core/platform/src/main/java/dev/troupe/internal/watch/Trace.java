package dev.troupe.internal.watch;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a program and its descendants have used outside their own folder.
 *
 * @param touches the first of each use of each path
 * @param programs the files of the programs that they were, in their own folder too
 * @param scripts the files that they ran, by their paths or as an interpreter's argument, the modules that Python imported, and the code that they read in their own folder
 * @param arguments those of the interpreters, which may be scripts too; null if they are too long, or one took its script from a stream
 * @param served the ports and sockets on which they have listened
 * @param asked those to which they have connected, each with its full address
 * @param gap why this is not all, in words that follow "as"; null if it is
 * @param killed whether the program was killed for that, as it could not have gone on as it would unwatched
 */
public record Trace(
        List<Touch> touches,
        Set<String> programs,
        Set<String> scripts,
        @Nullable Set<String> arguments,
        Set<String> served,
        Map<String, String> asked,
        @Nullable String gap,
        boolean killed) {
    public static final int MOST_PATHS = 20_000;
    public static final String TOO_MANY = "it uses over " + MOST_PATHS + " files";

    /** The stamp of a path at which there is nothing. */
    public static final String ABSENT = "absent";

    public static final String FOLDER = "folder";

    public enum Use {
        /** Has asked whether it is there, or for its size, its times or where it leads. */
        LOOK,
        READ,
        LIST,
        /** Python has listed a folder to find a module in it. */
        IMPORT,
        /** Has made, replaced or removed it. */
        WRITE,
        /** Has set its times, or may have written over a part of it. */
        UPDATE,
        /** Has set its permissions. */
        PERMIT,
        APPEND
    }

    /**
     * One use of a path that has no link in it, unless the link itself is meant.
     *
     * @param atNanos orders the touches of the programs that one JVM watches
     * @param stamp as it was just before
     */
    public record Touch(long atNanos, String path, Use use, String stamp) {}

    /** Returns what differs once a file has changed. For a folder that is only that it is one. */
    public static String stampOf(Path path) {
        return stampOf(statusOf(path));
    }

    static String stampOf(Map<String, Object> status) {
        if (status.isEmpty()) {
            return ABSENT;
        }
        return Boolean.TRUE.equals(status.get("isDirectory")) ? FOLDER : new TreeMap<>(status).toString();
    }

    /** It is empty if the path leads nowhere. */
    static Map<String, Object> statusOf(Path path) {
        try {
            return Files.readAttributes(path, "unix:isDirectory,size,ino,ctime", LinkOption.NOFOLLOW_LINKS);
        } catch (IOException _) {
            return Map.of();
        }
    }

    static Instant lastChangeIn(Map<String, Object> status) {
        return ((FileTime) requireNonNull(status.get("ctime"))).toInstant();
    }

    /** Returns a port's name among those that are served or asked. */
    public static String port(int number) {
        return "port " + number;
    }

    /** Returns where a node leaves the trace of the rank that has this folder. */
    public static Path fileBeside(Path folder) {
        return folder.resolveSibling(folder.getFileName() + ".trace");
    }

    public void writeTo(Path file) throws IOException {
        Files.createDirectories(requireNonNull(file.getParent()));
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(file)))) {
            out.writeInt(touches.size());
            for (Touch touch : touches) {
                out.writeLong(touch.atNanos);
                out.writeUTF(touch.path);
                out.writeUTF(touch.use.name());
                out.writeUTF(touch.stamp);
            }
            out.writeBoolean(arguments != null);
            for (Set<String> names :
                    List.of(programs, scripts, requireNonNullElse(arguments, Set.<String>of()), served)) {
                out.writeInt(names.size());
                for (String name : names) {
                    out.writeUTF(name);
                }
            }
            out.writeInt(asked.size());
            for (Map.Entry<String, String> server : asked.entrySet()) {
                out.writeUTF(server.getKey());
                out.writeUTF(server.getValue());
            }
            out.writeUTF(gap == null ? "" : gap);
            out.writeBoolean(killed);
        }
    }

    public static Trace readFrom(Path file) throws IOException {
        try (DataInputStream in = new DataInputStream(new BufferedInputStream(Files.newInputStream(file)))) {
            List<Touch> touches = new ArrayList<>();
            for (int left = in.readInt(); left > 0; left--) {
                touches.add(new Touch(in.readLong(), in.readUTF(), Use.valueOf(in.readUTF()), in.readUTF()));
            }
            boolean hasArguments = in.readBoolean();
            Set<String> programs = readNames(in);
            Set<String> scripts = readNames(in);
            Set<String> arguments = readNames(in);
            Set<String> served = readNames(in);
            Map<String, String> asked = new HashMap<>();
            for (int left = in.readInt(); left > 0; left--) {
                asked.put(in.readUTF(), in.readUTF());
            }
            String gap = in.readUTF();
            return new Trace(
                    touches,
                    programs,
                    scripts,
                    hasArguments ? arguments : null,
                    served,
                    asked,
                    gap.isEmpty() ? null : gap,
                    in.readBoolean());
        }
    }

    private static Set<String> readNames(DataInputStream in) throws IOException {
        Set<String> names = new HashSet<>();
        for (int left = in.readInt(); left > 0; left--) {
            names.add(in.readUTF());
        }
        return names;
    }
}
