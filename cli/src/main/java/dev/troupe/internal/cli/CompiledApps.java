package dev.troupe.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.Cluster;
import dev.troupe.internal.credentials.Sha256;
import dev.troupe.internal.home.AtomicFile;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.spawn.Folders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * The cache of compiled programs. Everything in it appears by a rename, so concurrent runs need no lock.
 *
 * <p>Which other sources a program uses is known only once it is compiled. So a note, named by the hash of the main
 * file and its libraries, lists them; and the classes are in a folder named by the hash of those sources too.
 */
final class CompiledApps {
    private static final Duration KEPT_UNUSED = Duration.ofDays(30);

    private final Path folder;

    record Entry(Path classes, String mainClass) {}

    CompiledApps(Path folder) {
        this.folder = folder;
    }

    Entry get(SourceFile source, List<Path> libraries) throws IOException {
        List<Path> classPath = new ArrayList<>(List.of(locationOf(Cluster.class), locationOf(Nullable.class)));
        classPath.addAll(libraries);
        List<String> inputs =
                new ArrayList<>(List.of(Runtime.version().toString(), source.className(), source.getCharContent(true)));
        for (Path entry : classPath) {
            inputs.addAll(stampsOf(entry));
        }
        String key = hash(inputs);
        Entry cached = find(source, key);
        return cached != null ? cached : compile(source, classPath, key);
    }

    private @Nullable Entry find(SourceFile source, String key) {
        try {
            Path note = folder.resolve(key + ".txt");
            List<String> lines = Files.readAllLines(note);
            SortedMap<String, String> others = new TreeMap<>();
            for (String other : lines.stream().skip(1).toList()) {
                others.put(other, Files.readString(source.folder().resolve(other)));
            }
            Path classes = classesFor(key, others);
            FileTime now = FileTime.from(Instant.now());
            Files.setLastModifiedTime(classes, now);
            Files.setLastModifiedTime(note, now);
            return lines.isEmpty() ? null : new Entry(classes, lines.getFirst());
        } catch (IOException notCached) {
            return null;
        }
    }

    private Entry compile(SourceFile source, List<Path> classPath, String key) throws IOException {
        Path scratch = newScratch();
        try {
            Path output = Files.createDirectory(scratch.resolve("classes"));
            Compilation compilation = Compilation.run(source, classPath, output);
            Path classes = classesFor(key, compilation.others());
            try {
                AtomicFile.rename(output, classes);
            } catch (FileSystemException e) {
                if (!Files.isDirectory(classes)) { // Otherwise another run has just made the same.
                    throw e;
                }
            }
            List<String> lines = new ArrayList<>(List.of(compilation.mainClass()));
            lines.addAll(compilation.others().keySet());
            AtomicFile.rename(Files.write(scratch.resolve("note"), lines), folder.resolve(key + ".txt"));
            return new Entry(classes, compilation.mainClass());
        } finally {
            Folders.delete(scratch);
        }
    }

    private Path newScratch() {
        try {
            Home.create(folder);
            dropUnused();
            return Files.createTempDirectory(folder, "scratch-");
        } catch (IOException e) {
            throw new CommandException(
                    "cannot write to " + folder + " (" + e + "); point TROUPE_HOME at a folder of yours", e);
        }
    }

    private void dropUnused() throws IOException {
        Instant oldest = Instant.now().minus(KEPT_UNUSED);
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(folder)) {
            for (Path entry : entries) {
                try {
                    if (Files.getLastModifiedTime(entry).toInstant().isBefore(oldest)) {
                        // Renamed first, so that nobody takes half a folder for a whole one.
                        Folders.delete(AtomicFile.rename(entry, folder.resolve("dropped-" + UUID.randomUUID())));
                    }
                } catch (NoSuchFileException | UncheckedIOException e) {
                    LoggerFactory.getLogger(CompiledApps.class).debug("Another run is dropping {} too", entry, e);
                }
            }
        }
    }

    private Path classesFor(String key, SortedMap<String, String> others) {
        return folder.resolve(
                hash(Stream.concat(Stream.of(key), others.values().stream()).toList()));
    }

    /** A library is known by the sizes and times of its files, which is quicker than reading them. */
    private static List<String> stampsOf(Path entry) throws IOException {
        try (Stream<Path> files = Files.walk(entry.toRealPath())) {
            return files.filter(
                            file -> !Files.isDirectory(entry) || file.toString().endsWith(".class"))
                    .sorted()
                    .map(Path::toFile)
                    .map(file -> file + " " + file.length() + " " + file.lastModified())
                    .toList();
        }
    }

    private static Path locationOf(Class<?> type) {
        return Path.of(URI.create(
                type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    private static String hash(List<String> parts) {
        MessageDigest digest = Sha256.start();
        parts.forEach(part -> digest.update((part.length() + ":" + part).getBytes(UTF_8)));
        return HexFormat.of().formatHex(digest.digest(), 0, 16);
    }
}
