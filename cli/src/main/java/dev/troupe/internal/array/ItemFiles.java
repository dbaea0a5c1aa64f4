package dev.troupe.internal.array;

import static dev.troupe.internal.array.ArrayProgram.PLACE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.command.FolderScan;
import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.command.NearbyFiles;
import dev.troupe.internal.watch.FileStamps;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files and folders that single items name by absolute paths, as on a shared disk. */
final class ItemFiles {
    /** Ends the key of one stamp for all that is in a large folder. */
    static final String ALL = "///";

    private static final Pattern ITEM_VARIABLE = Pattern.compile("\\$TROUPE_ITEM\\b|\\$\\{TROUPE_ITEM}");
    private static final Pattern LIST = Pattern.compile("(?i).*\\.(txt|[ct]sv|li?st)");
    private static final Pattern AFTER_A_SLASH = Pattern.compile("/([^/\\s\"'`;|&<>(){},]+)");
    private static final Pattern OF_AN_ITEM = Pattern.compile("(\\{}|\\$\\{?(TROUPE_ITEM|\\d))[^\\s;|&<>()]*");
    private static final long MOST_SCRIPT_BYTES = 1 << 20;

    /** A folder with more entries has one stamp for all. */
    private static final int MOST_IN_A_FOLDER = 1000;

    private static final Pattern NO_FILES = Pattern.compile("/(proc|sys)(/.*)?|/dev(/(?!shm/).*)?");

    private static final Pattern TEMPORARY = Pattern.compile("(?i)te?mp|shm");

    private final ArrayProgram program;

    /** A path within a script that is the same for all items is not among these. It is the survey's to see, which can tell a log. */
    private final List<String> templates;

    private final boolean argumentsHaveSlash;
    private final Set<String> namesInScripts = new HashSet<>();
    private final NearbyFiles nearby = new NearbyFiles();

    ItemFiles(ArrayProgram program) throws IOException {
        this.program = program;
        Stream<String> inScripts = program.argv().stream()
                .map(argument ->
                        ITEM_VARIABLE.matcher(argument).replaceAll(PLACE).replaceAll("[\"']", ""))
                .flatMap(argument -> Stream.of(argument.split("[\\s=<>;|&(),`]+", -1)));
        templates = Stream.of(Stream.of(PLACE), program.argv().stream().skip(1), inScripts)
                .flatMap(words -> words)
                .filter(word -> word.contains(PLACE))
                .distinct()
                .toList();
        argumentsHaveSlash = Stream.concat(
                        templates.stream(), program.argv().stream().skip(1))
                .anyMatch(word -> word.contains("/"));
        program.argv().forEach(this::noteNames);
        for (Path script : Stream.concat(
                        program.inputs().values().stream(),
                        ItemCommand.codeOf(program.argv()).keySet().stream().map(Path::of))
                .toList()) {
            if (!LIST.matcher(script.toString()).matches()
                    && Files.isRegularFile(script)
                    && Files.size(script) <= MOST_SCRIPT_BYTES) {
                noteNames(new String(Files.readAllBytes(script), UTF_8));
            }
        }
    }

    private void noteNames(String text) {
        AFTER_A_SLASH
                .matcher(OF_AN_ITEM.matcher(text).replaceAll(""))
                .results()
                .forEach(name -> namesInScripts.add(name.group(1)));
    }

    /** Returns whether the command or a script of its own has a file's name, so that every item may read it. */
    boolean isNamedForAll(String path) {
        return program.argv().contains(path) || namesInScripts.contains(new File(path).getName());
    }

    /** Returns whether a file lies beside one of these places, or in a folder that the command names and that is not for temporary files. */
    boolean isForOutputs(File file, List<File> places) {
        File folder = file.getParentFile();
        return folder != null
                && (places.stream().anyMatch(place -> folder.equals(place.getParentFile()))
                        || (isNamedForAll(folder.getPath())
                                && !TEMPORARY.matcher(folder.getName()).matches()));
    }

    private static Stream<File> absolute(Stream<String> words) {
        return words.map(word -> word.startsWith("/") ? word : word.substring(word.indexOf('=') + 1))
                .filter(word -> word.startsWith("/"))
                .map(File::new);
    }

    /** Returns the paths that are made of an item's text. */
    List<File> placesOf(String item) {
        if (!argumentsHaveSlash && item.indexOf('/') < 0) {
            return List.of();
        }
        return absolute(templates.stream().map(word -> word.replace(PLACE, program.wordOf(item))))
                .filter(file -> !NO_FILES.matcher(file.getPath()).matches())
                .distinct()
                .toList();
    }

    /** Returns the files that are arguments of every item. Their content is the survey's to see. */
    List<File> common() {
        return !argumentsHaveSlash
                ? List.of()
                : absolute(program.argv().stream().skip(1).filter(word -> !word.contains(PLACE)))
                        .filter(file -> file.isFile()
                                && !NodeSurvey.LOG.matcher(file.getPath()).matches())
                        .toList();
    }

    /** Returns the places that exist, all that is in them, and the files of their stems. A large folder stands for all in it. */
    List<File> in(List<File> places) {
        return places.stream()
                .flatMap(place -> place.isDirectory()
                        ? walk(place).orElse(List.of(place)).stream()
                        : Stream.concat(Stream.of(place).filter(File::exists), nearby.goingWith(place).stream()))
                .distinct()
                .toList();
    }

    /** Has {@link #in} find the files of a stem that have come since it last listed their folder. */
    void forgetListings() {
        nearby.forgetChanged();
    }

    static boolean isLarge(File place) {
        return place.isDirectory() && walk(place).isEmpty();
    }

    /** Returns nothing if it is large or cannot be read. */
    private static Optional<List<File>> walk(File folder) {
        try (Stream<Path> walk = Files.walk(folder.toPath(), FileVisitOption.FOLLOW_LINKS)) {
            return Optional.of(
                            walk.limit(MOST_IN_A_FOLDER + 1).map(Path::toFile).toList())
                    .filter(all -> all.size() <= MOST_IN_A_FOLDER);
        } catch (IOException | UncheckedIOException _) {
            return Optional.empty();
        }
    }

    /** Returns the paths of the files whose changes are seen for this item alone. */
    List<String> pathsOf(long number, String item) {
        return Stream.concat(
                        in(placesOf(item)).stream().map(File::getPath),
                        Stream.ofNullable(program.fileOf())
                                .map(fileOf -> fileOf.apply(number, item)
                                        .toAbsolutePath()
                                        .normalize()
                                        .toString()))
                .toList();
    }

    /** Takes a key as {@link FileStamps} has them, or one for a large folder. */
    String stampOf(String key) throws IOException {
        File file = new File(key);
        if (key.endsWith(ALL)) {
            return FolderScan.of(file.toPath().normalize(), "").digest();
        } else if (key.endsWith(FileStamps.STEM) && file.getParent() != null) {
            return FileStamps.of(nearby.namesOfStem(file));
        }
        return key.endsWith(FileStamps.NAMES) && key.length() > 1
                ? FileStamps.of(FileStamps.namesIn(file))
                : FileStamps.of(file);
    }
}
