package dev.troupe.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.process.ScratchFolders;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URL;
import java.net.URLDecoder;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Unpacks what a Spring Boot executable jar has inside it, as workers and nodes take only files. It is kept until the JVM exits. */
final class NestedJars {
    /** The first form is that of Spring Boot 3.2 and later. */
    private static final Pattern NESTED = Pattern.compile("jar:(?:nested:(.+?)/!|file:(.+?)!/)(.+?)/?!/");

    private static final Map<String, Path> UNPACKED = new HashMap<>();
    private static @Nullable Path folder;

    private NestedJars() {}

    /** Returns the jar that a URL points into, if it names a jar or a folder inside one. */
    static Optional<Path> outerOf(URL url) {
        Matcher parts = NESTED.matcher(url.toString());
        return parts.matches()
                ? Optional.of(Path.of(decode(requireNonNullElse(parts.group(1), parts.group(2))))
                        .normalize())
                : Optional.empty();
    }

    private static String decode(String escaped) {
        return URLDecoder.decode(escaped.replace("+", "%2B"), UTF_8);
    }

    /** Takes a URL that has an outer jar. */
    static synchronized Path unpack(URL url) {
        return UNPACKED.computeIfAbsent(url.toString(), text -> {
            Path outer = outerOf(url).orElseThrow();
            String inner = decode(
                    NESTED.matcher(text).results().findFirst().orElseThrow().group(3));
            try (FileSystem jar = FileSystems.newFileSystem(outer);
                    Stream<Path> files = Files.walk(jar.getPath(inner))) {
                Path source = jar.getPath(inner);
                Path target = Files.createDirectories(folder().resolve("" + UNPACKED.size()))
                        .resolve(source.getFileName().toString());
                for (Path file : files.toList()) {
                    Files.copy(file, target.resolve(source.relativize(file).toString()));
                }
                return target;
            } catch (IOException e) {
                throw new UncheckedIOException("cannot unpack " + inner + " from " + outer + ": " + e, e);
            }
        });
    }

    private static Path folder() throws IOException {
        if (folder == null) {
            Path made = Files.createTempDirectory(
                    "troupe-code-" + ProcessHandle.current().pid() + "-");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> ScratchFolders.delete(made), "troupe-nested-jars"));
            folder = made;
        }
        return folder;
    }
}
