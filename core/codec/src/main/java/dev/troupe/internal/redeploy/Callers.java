package dev.troupe.internal.redeploy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.troupe.internal.code.UserLoader;
import dev.troupe.internal.codec.PartialValues;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/**
 * Gives each caller from another job its classes in an actor's JVM.
 *
 * <p>The new classes of a later version of the actor's own program join the actor's loader, as they need its packages.
 * Those of another program go in a loader beneath, which later versions of that program share for as long as their
 * objects are alike. So an object that one run left with the actor still has its type in the next.
 */
public final class Callers {
    private final UserLoader actors;
    private final List<Path> classPath;
    private final Supplier<List<String>> actorClasses;

    /** Gives null unless this JVM hosts entities. */
    private final Supplier<@Nullable PartialValues> partialValues;

    // Both last as long as the JVM, as the actor may have kept objects of their classes.
    private final List<UserLoader> programs = new ArrayList<>();
    private final Map<Key, Loaders> versions = new HashMap<>();

    private record Key(List<Path> code, List<String> actors) {}

    public Callers(
            UserLoader actors,
            List<Path> classPath,
            Supplier<List<String>> actorClasses,
            Supplier<@Nullable PartialValues> partialValues) {
        this.partialValues = partialValues;
        this.actorClasses = actorClasses;
        this.actors = actors;
        this.classPath = classPath;
    }

    /**
     * A caller's classes.
     *
     * @param context what its code sees as the context class loader
     * @param forValues what its codec must use
     */
    public record Loaders(UserLoader context, ClassLoader forValues) {}

    public synchronized Loaders enter(List<Path> callersPath) {
        List<Path> own = withoutSharedLibraries(callersPath);
        if (own.isEmpty()) {
            return new Loaders(actors, actors);
        }
        return versions.computeIfAbsent(new Key(own, actorClasses.get()), key -> {
            UserLoader files = UserLoader.of(own);
            UserLoader home = homeFor(own, files);
            return new Loaders(home, new CallerLoader(home, files, key.actors, partialValues.get()));
        });
    }

    /** What an entry needs comes after it, so entries at the end that the actor has too use nothing that differs. */
    private List<Path> withoutSharedLibraries(List<Path> callersPath) {
        int end = callersPath.size();
        while (end > 0 && classPath.contains(callersPath.get(end - 1))) {
            end--;
        }
        return List.copyOf(callersPath.subList(0, end));
    }

    private UserLoader homeFor(List<Path> own, UserLoader files) {
        List<String> names = own.stream()
                .filter(entry -> !classPath.contains(entry))
                .flatMap(Callers::classesIn)
                .toList();
        UserLoader home = names.stream().anyMatch(name -> isRedeployed(name, files))
                ? actors
                : programs.reversed().stream()
                        .filter(program -> haveLikeObjects(names, files, program))
                        .findFirst()
                        .orElse(null);
        if (home == null) {
            programs.add(actors.beneath(own));
            return programs.getLast();
        }
        if (names.stream().anyMatch(name -> home.classFile(name).isEmpty())) {
            home.append(own);
        }
        return home;
    }

    /** Returns whether the actor has this class in another version, and it is one that calls Troupe. */
    private boolean isRedeployed(String name, UserLoader files) {
        return actors.classFile(name)
                .flatMap(ours -> files.classFile(name).filter(theirs -> !Arrays.equals(ours, theirs)))
                .filter(theirs -> new String(theirs, ISO_8859_1).contains("dev/troupe/"))
                .isPresent();
    }

    /** Returns whether the classes that a program has too differ in nothing that a copied method could not mend. */
    private boolean haveLikeObjects(List<String> names, UserLoader files, UserLoader program) {
        CodeVersion theirs = new CodeVersion(files::classFile);
        CodeVersion ours = new CodeVersion(program::classFile);
        List<String> shared = names.stream()
                .filter(name ->
                        actors.classFile(name).isEmpty() && ours.find(name).isPresent())
                .toList();
        return !shared.isEmpty() && shared.stream().allMatch(name -> theirs.hasLikeObjects(name, ours));
    }

    private static Stream<String> classesIn(Path entry) {
        return filesIn(entry).stream()
                .filter(file -> file.endsWith(".class") && !file.contains("-"))
                .map(file ->
                        file.substring(0, file.length() - ".class".length()).replace('/', '.'));
    }

    private static List<String> filesIn(Path entry) {
        try {
            if (Files.isDirectory(entry)) {
                try (Stream<Path> files = Files.walk(entry)) {
                    return files.map(file -> entry.relativize(file).toString()).toList();
                }
            }
            try (JarFile jar = new JarFile(entry.toFile(), false)) {
                return jar.stream().map(ZipEntry::getName).toList();
            }
        } catch (ZipException notAJar) {
            return List.of(); // The JVM passes over such an entry too.
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read the caller's code in " + entry, e);
        }
    }
}
