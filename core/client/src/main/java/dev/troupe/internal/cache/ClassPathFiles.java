package dev.troupe.internal.cache;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/**
 * Reads and digests the files of a job's class path. Workers may have read a file at any time since the job began, so
 * one that has been written since then stands for nothing, and makes its readers {@link Uncacheable}.
 */
final class ClassPathFiles implements AutoCloseable {
    /** A node's copy of shipped code is named for its content, and its time only says when a job last used it. */
    private static final Pattern SHIPPED = Pattern.compile("[0-9a-f]{64}\\.jar");

    record Entry(Path path, @Nullable JarFile jar) {}

    private final List<Path> paths;
    private final long jobBeganMs = System.currentTimeMillis();
    private final Map<File, Long> timesRead = new ConcurrentHashMap<>();
    private final Map<String, String> digests = new HashMap<>();
    private final List<Entry> entries = new ArrayList<>();

    ClassPathFiles(List<Path> paths) {
        this.paths = paths;
    }

    List<Entry> entries() {
        if (entries.isEmpty()) {
            entries.addAll(paths.stream().flatMap(ClassPathFiles::open).toList());
        }
        return entries;
    }

    private static Stream<Entry> open(Path path) {
        try {
            return Stream.of(new Entry(
                    path,
                    Files.isDirectory(path)
                            ? null
                            : new JarFile(path.toFile(), false, ZipFile.OPEN_READ, JarFile.runtimeVersion())));
        } catch (ZipException notAJar) {
            return Stream.empty(); // The JVM passes over it too.
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the entries that have a file, in the order of the class path. */
    Stream<Entry> having(String name) {
        return entries().stream()
                .filter(entry -> entry.jar == null
                        ? new File(entry.path.toFile(), name).isFile()
                        : entry.jar.getEntry(name) != null);
    }

    byte[] read(Entry entry, String name) {
        try (InputStream content = open(entry, name)) {
            return content.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private InputStream open(Entry entry, String name) throws IOException {
        Path file = entry.jar == null ? entry.path.resolve(name) : entry.path;
        if (!timesRead.containsKey(file.toFile())
                && !SHIPPED.matcher(String.valueOf(file.getFileName())).matches()) {
            long written = file.toFile().lastModified();
            // A time in the future comes from another machine's clock, and says nothing.
            if (written > jobBeganMs && written <= System.currentTimeMillis()) {
                throw changed(file.toFile());
            }
            timesRead.put(file.toFile(), written);
        }
        return entry.jar == null
                ? Files.newInputStream(file)
                : entry.jar.getInputStream(requireNonNull(entry.jar.getEntry(name)));
    }

    /** Throws if a file has changed since it was read. Safe for any thread. */
    void checkUnchanged() {
        timesRead.forEach((file, written) -> {
            if (file.lastModified() != written) {
                throw changed(file);
            }
        });
    }

    private static Uncacheable changed(File file) {
        return new Uncacheable(file + ", on its class path, has changed since the job began");
    }

    /** Digests the names and contents of an entry's files, so that a jar that is built again alike is the same. */
    String digestOf(Entry entry) {
        return digestOf(entry, "", _ -> true);
    }

    /** Digests some files of all entries. The label stands for the choice. */
    String digestOf(String label, Predicate<String> chosen) {
        CacheKeys all = new CacheKeys();
        entries().stream()
                .map(entry -> digestOf(entry, label, chosen))
                .filter(digest -> !digest.isEmpty())
                .forEach(all::add);
        return all.finish();
    }

    private String digestOf(Entry entry, String label, Predicate<String> chosen) {
        return digests.computeIfAbsent(entry.path + "\0" + label, _ -> {
            List<String> names = namesIn(entry).stream().filter(chosen).sorted().toList();
            CacheKeys digest = new CacheKeys();
            for (String name : names) {
                try (InputStream content = open(entry, name)) {
                    digest.add(name).add(CacheKeys.of(content));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            return names.isEmpty() ? "" : digest.finish();
        });
    }

    /** Returns internal names, sorted. */
    Stream<String> classesIn(Entry entry) {
        return namesIn(entry).stream()
                .filter(name -> name.endsWith(".class"))
                .map(name -> name.substring(0, name.length() - ".class".length()))
                .sorted();
    }

    private static List<String> namesIn(Entry entry) {
        if (entry.jar != null) {
            return entry.jar
                    .versionedStream()
                    .filter(each -> !each.isDirectory())
                    .map(ZipEntry::getName)
                    .toList();
        }
        try (Stream<Path> all = Files.walk(entry.path, FileVisitOption.FOLLOW_LINKS)) {
            return all.filter(Files::isRegularFile)
                    .map(file -> entry.path.relativize(file).toString())
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        for (Entry entry : List.copyOf(entries)) {
            try {
                if (entry.jar != null) {
                    entry.jar.close();
                }
            } catch (IOException e) {
                // It was only read.
            }
        }
    }
}
