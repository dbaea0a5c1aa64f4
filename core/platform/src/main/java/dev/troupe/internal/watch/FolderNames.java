package dev.troupe.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a program learns by listing a folder. */
public final class FolderNames {
    private FolderNames() {}

    /** Returns a digest of its names, or of those under which Python could import something. */
    public static String digestOf(Path folder, boolean modulesOnly) {
        String[] names = folder.toFile().list();
        if (names == null) {
            return Trace.ABSENT;
        }
        String all = Stream.of(names)
                .filter(name -> !name.equals("__pycache__"))
                .filter(name -> !modulesOnly || isModule(name) || isPackage(new File(folder.toFile(), name)))
                // A listing tells folders from files, so that a walk need not look at each.
                .map(name -> new File(folder.toFile(), name).isDirectory() ? name + "/" : name)
                .sorted()
                .collect(Collectors.joining("/"));
        return UUID.nameUUIDFromBytes(all.getBytes(UTF_8)).toString();
    }

    private static boolean isModule(String name) {
        return name.endsWith(".py") || name.endsWith(".pyc") || name.endsWith(".so");
    }

    private static boolean isPackage(File folder) {
        return Stream.ofNullable(folder.list()).flatMap(Stream::of).anyMatch(FolderNames::isModule);
    }
}
