package dev.troupe.internal.cache;

import dev.troupe.internal.wire.JobReply;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The files that a function could open, as they are at this node. Its methods throw {@link Uncacheable}. */
public final class OpenedFiles {
    static final String PART = "the file ";

    private static final String ABSENT = "absent";

    private final JobReply.Survey survey;
    private final Map<String, String> before;

    public OpenedFiles(JobReply.Survey survey) {
        this.survey = survey;
        before = look();
    }

    /** Returns parts of a key. */
    public Map<String, String> before() {
        return before;
    }

    /** Returns the parts that the result holds for, once the function has run: it may have written files. */
    public Map<String, String> after(Instant workerBegan) {
        Map<String, String> after = look();
        for (String name : survey.read()) {
            String was = before.get(PART + name);
            boolean made = ABSENT.equals(was) && survey.written().contains(name);
            if (!made && !Objects.equals(was, after.get(PART + name))) {
                throw new Uncacheable(PART + name + " changed while it ran");
            }
            if (!made && survey.remembers() && isNewer(Path.of(name), workerBegan)) {
                throw new Uncacheable(PART + name
                        + " is newer than its worker, and a static field or a WorkerLocal may hold what it was before");
            }
        }
        return after;
    }

    private static boolean isNewer(Path file, Instant start) {
        try (Stream<Path> all = Files.exists(file) ? Files.walk(file.toRealPath()) : Stream.empty()) {
            for (Path step = file.toAbsolutePath(); step != null; step = step.getParent()) {
                if (Files.isSymbolicLink(step)
                        && Files.getLastModifiedTime(step, LinkOption.NOFOLLOW_LINKS)
                                .toInstant()
                                .isAfter(start)) {
                    return true;
                }
            }
            for (Path each : all.toList()) {
                if (FileDigests.lastChangeOf(each).isAfter(start)) {
                    return true;
                }
            }
            return false;
        } catch (IOException | UncheckedIOException e) {
            return true;
        }
    }

    private Map<String, String> look() {
        Map<String, String> parts = new TreeMap<>();
        survey.written().forEach(name -> parts.put(PART + name, digestOf(name, false)));
        survey.read().forEach(name -> parts.put(PART + name, digestOf(name, true)));
        return parts;
    }

    private static String digestOf(String name, boolean read) {
        try {
            Path file = Path.of(name);
            if (!Files.exists(file)) {
                return ABSENT;
            }
            if (Files.isDirectory(file)) {
                return read ? FileDigests.ofFolder(file) : "folder";
            }
            if (!Files.isRegularFile(file) || file.toRealPath().toString().matches("/(proc|sys)/.*")) {
                throw new Uncacheable("it may open " + name + ", which is not an ordinary file");
            }
            return FileDigests.of(file.toFile());
        } catch (IOException | UncheckedIOException | InvalidPathException e) {
            throw new Uncacheable("a file that it may open cannot be read: " + e);
        }
    }
}
