package dev.troupe.internal.code;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public final class ClassPaths {
    private final Set<Path> found = new LinkedHashSet<>();

    private ClassPaths() {}

    /**
     * Returns the entries that exist, in the order in which the loader searches them. Troupe's own are not among those
     * of a {@link UserLoader}.
     */
    public static List<Path> of(ClassLoader loader) {
        ClassPaths paths = new ClassPaths();
        paths.addLoader(loader);
        return List.copyOf(paths.found);
    }

    private void addLoader(@Nullable ClassLoader loader) {
        if (loader == null) {
            return;
        }
        if (!(loader instanceof UserLoader) || loader.getParent() instanceof UserLoader) {
            addLoader(loader.getParent());
        }
        if (loader instanceof URLClassLoader urls) {
            for (URL url : urls.getURLs()) {
                Optional<Path> outer = NestedJars.outerOf(url);
                if (outer.isPresent()) {
                    // All that it has beside its nested entries is their launcher.
                    found.remove(outer.get());
                    add(NestedJars.unpack(url));
                } else {
                    fileOf(url).ifPresent(this::add);
                }
            }
        }
        if (loader.equals(SystemLoader.ORIGINAL)) {
            split(System.getProperty("jdk.module.path", "")).forEach(this::addModules);
            split(SystemLoader.originalClassPath()).forEach(this::add);
        }
    }

    private static List<Path> split(String path) {
        return path.isEmpty()
                ? List.of()
                : Stream.of(path.split(File.pathSeparator, -1))
                        .filter(element -> !element.isEmpty() || startsInWorkingFolder())
                        .map(Path::of)
                        .toList();
    }

    /** To the JVM an empty element is the working folder. Most are a script's stray colon, so one counts only if the program is there. */
    private static boolean startsInWorkingFolder() {
        String main = System.getProperty("sun.java.command", "").split(" ", 2)[0];
        return new File(main.replace('.', '/') + ".class").isFile();
    }

    /** An element of the module path is a module, or a folder of modules. */
    private void addModules(Path element) {
        if (!Files.isDirectory(element) || isModule(element)) {
            add(element);
            return;
        }
        try (Stream<Path> children = Files.list(element)) {
            children.filter(ClassPaths::isModule).sorted().forEach(this::add);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot list the modules in " + element, e);
        }
    }

    private static boolean isModule(Path path) {
        return path.toString().endsWith(".jar") || Files.exists(path.resolve("module-info.class"));
    }

    private void add(Path entry) {
        Path path = entry.toAbsolutePath().normalize();
        if (Files.exists(path) && found.add(path) && Files.isRegularFile(path)) {
            manifestEntries(path).forEach(this::add);
        }
    }

    private static List<Path> manifestEntries(Path jar) {
        try (JarFile file = new JarFile(jar.toFile(), false)) {
            Manifest manifest = file.getManifest();
            String listed =
                    manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH);
            if (listed == null || listed.isBlank()) {
                return List.of();
            }
            URI base = jar.toRealPath().toUri();
            return Stream.of(listed.strip().split("\\s+"))
                    .flatMap(reference -> resolve(base, reference).stream())
                    .toList();
        } catch (IOException notAJar) {
            return List.of(); // The JVM passes over such an entry too.
        }
    }

    private static Optional<Path> resolve(URI base, String reference) {
        try {
            URI uri = base.resolve(reference);
            return "file".equals(uri.getScheme()) ? Optional.of(Path.of(uri)) : Optional.empty();
        } catch (IllegalArgumentException malformed) {
            return Optional.empty();
        }
    }

    private static Optional<Path> fileOf(URL url) {
        if (!url.getProtocol().equals("file")) {
            return Optional.empty();
        }
        try {
            return Optional.of(Path.of(url.toURI()));
        } catch (URISyntaxException | IllegalArgumentException unescaped) {
            return Optional.of(Path.of(url.getPath()));
        }
    }
}
