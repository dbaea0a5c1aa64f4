package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.code.SystemLoader;
import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.home.Home;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A user's program: its class path, and the class to start. */
record App(List<Path> classPath, String mainClass) {
    /** Carries what the program's main method threw. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1;

        Failure(Throwable thrown) {
            super(null, thrown);
        }
    }

    static App at(Path file, List<Path> libraries, @Nullable String mainClass) {
        if (!Files.exists(file)) {
            throw new CommandException("cannot run " + file + ": there is no such file");
        }
        try {
            if (SourceFile.isOne(file)) {
                CompiledApps.Entry compiled =
                        new CompiledApps(Home.directory().resolve("apps")).get(SourceFile.read(file), libraries);
                return new App(
                        with(compiled.classes(), libraries), mainClass != null ? mainClass : compiled.mainClass());
            }
            return new App(with(file, libraries), mainClass != null ? mainClass : mainClassOf(file));
        } catch (IOException e) {
            throw new CommandException("cannot run " + file + ": " + e, e);
        }
    }

    /** Reads class paths as {@code java} does, except that an entry that is missing is an error. */
    static List<Path> parseClassPath(List<String> paths) {
        return paths.stream()
                .flatMap(path -> Stream.of(path.split(File.pathSeparator, -1)))
                .filter(entry -> !entry.isEmpty())
                .flatMap(entry -> expand(Path.of(entry).toAbsolutePath()).stream())
                .toList();
    }

    private static List<Path> expand(Path entry) {
        Path existing = entry.endsWith("*") ? requireNonNull(entry.getParent()) : entry;
        if (!Files.exists(existing)) {
            throw new CommandException("the class path names " + existing + ", which does not exist");
        }
        if (existing.equals(entry)) {
            return List.of(entry);
        }
        try (Stream<Path> files = Files.list(existing)) {
            return files.filter(file -> file.toString().toLowerCase(Locale.ROOT).endsWith(".jar"))
                    .sorted()
                    .toList();
        } catch (IOException e) {
            throw new CommandException("cannot list the jars in " + existing + ": " + e, e);
        }
    }

    private static List<Path> with(Path first, List<Path> rest) {
        return Stream.concat(Stream.of(first.toAbsolutePath()), rest.stream()).toList();
    }

    private static String mainClassOf(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new CommandException(file + " is a folder: name a .java file or a jar, or a class in it with --main");
        }
        try (JarFile jar = new JarFile(file.toFile())) {
            Manifest manifest = jar.getManifest();
            String name = manifest == null ? null : manifest.getMainAttributes().getValue(Attributes.Name.MAIN_CLASS);
            if (name == null) {
                throw new CommandException(file + " has no Main-Class in its manifest: name one with --main");
            }
            return name.strip();
        } catch (java.util.zip.ZipException e) {
            throw new CommandException(file + " is neither a .java file nor a jar", e);
        }
    }

    /** Runs the main method on this thread. The loader stays open, for the threads and hooks that outlive it. */
    void run(List<String> arguments) {
        UserLoader loader = UserLoader.of(classPath);
        MainMethod main = MainMethod.of(loader, mainClass);
        SystemLoader.replaceWith(loader, classPath);
        Thread.currentThread().setContextClassLoader(loader);
        try {
            main.invoke(arguments.toArray(new String[0]));
        } catch (ClusterUnavailableException e) {
            throw e;
        } catch (Throwable thrown) {
            dropOurFrames(thrown, Collections.newSetFromMap(new IdentityHashMap<>()));
            throw new Failure(thrown);
        }
    }

    private static void dropOurFrames(@Nullable Throwable thrown, Set<Throwable> seen) {
        for (Throwable link = thrown; link != null && seen.add(link); link = link.getCause()) {
            link.setStackTrace(Stream.of(link.getStackTrace())
                    .takeWhile(frame -> !frame.getClassName().equals(MainMethod.class.getName()))
                    .toArray(StackTraceElement[]::new));
            for (Throwable suppressed : link.getSuppressed()) {
                dropOurFrames(suppressed, seen);
            }
        }
    }
}
