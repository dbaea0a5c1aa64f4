package dev.troupe.internal.array;

import static dev.troupe.internal.array.ArrayProgram.PLACE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.channel.BoundedMap;
import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.command.NamedFolders;
import dev.troupe.internal.command.NearbyFiles;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The files and folders that single items name by absolute paths, as on a shared disk. */
final class ItemFiles {
    private static final Pattern ITEM_VARIABLE = Pattern.compile("\\$TROUPE_ITEM\\b|\\$\\{TROUPE_ITEM}");
    private static final Pattern LIST = Pattern.compile("(?i).*\\.(txt|[ct]sv|li?st)");
    private static final Pattern AFTER_A_SLASH = Pattern.compile("/([^/\\s\"'`;|&<>(){},]+)");
    private static final Pattern OF_AN_ITEM = Pattern.compile("(\\{}|\\$\\{?(TROUPE_ITEM|\\d))[^\\s;|&<>()]*");
    private static final long MOST_SCRIPT_BYTES = 1 << 20;

    /** A folder with more entries has one stamp for all. */
    private static final int MOST_IN_A_FOLDER = 200;

    private static final int MOST_REMEMBERED = 1000;

    /** A file as it was before an item ran. */
    record Seen(String stamp, FileTime made) {}

    private final ArrayProgram program;

    /** A path within a script that is the same for all items is not among these. It is the survey's to see, which can tell a log. */
    private final List<String> templates;

    private final boolean argumentsHaveSlash;
    private final Set<String> namesInScripts = new HashSet<>();
    private final NearbyFiles nearby = new NearbyFiles();
    private final BoundedMap<File, String> largeFolders = new BoundedMap<>(MOST_REMEMBERED);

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

    private static Stream<File> absolute(Stream<String> words) {
        return words.map(word -> word.startsWith("/") ? word : word.substring(word.indexOf('=') + 1))
                .filter(word -> word.startsWith("/"))
                .map(File::new);
    }

    private boolean namesNoPath(String item) {
        return !argumentsHaveSlash && item.indexOf('/') < 0;
    }

    private Stream<File> madeFrom(String item) {
        return absolute(templates.stream().map(word -> word.replace(PLACE, program.wordOf(item))));
    }

    private List<File> namedBy(String item) {
        return Stream.concat(madeFrom(item), absolute(program.argv().stream().skip(1)))
                .filter(File::isFile)
                .toList();
    }

    /** Returns side files, and the files in folders. */
    private Stream<File> around(String item) {
        return madeFrom(item).flatMap(file -> file.isDirectory() ? filesIn(file) : nearby.goingWith(file).stream());
    }

    /** Returns the folder itself if it is large or cannot be read. */
    private static Stream<File> filesIn(File folder) {
        try (Stream<Path> walk = Files.walk(folder.toPath(), FileVisitOption.FOLLOW_LINKS)) {
            List<File> all = walk.limit(MOST_IN_A_FOLDER + 1).map(Path::toFile).toList();
            return all.size() > MOST_IN_A_FOLDER
                    ? Stream.of(folder)
                    : all.stream().filter(file -> file.isFile() && !file.isHidden());
        } catch (IOException | UncheckedIOException _) {
            return Stream.of(folder);
        }
    }

    /** Returns the paths of the files whose changes are seen for this item alone. */
    List<String> pathsOf(long number, String item) {
        return Stream.concat(
                        Stream.concat(namedBy(item).stream(), around(item)).map(File::getPath),
                        Stream.ofNullable(program.fileOf())
                                .map(fileOf -> fileOf.apply(number, item)
                                        .toAbsolutePath()
                                        .normalize()
                                        .toString()))
                .toList();
    }

    /** Returns what lies around an item that is about to run. */
    Map<File, Seen> before(String item) throws IOException {
        if (namesNoPath(item)) {
            return Map.of();
        }
        Map<File, Seen> seen = new HashMap<>();
        for (File file :
                Stream.concat(around(item), madeFrom(item).filter(File::isFile)).toList()) {
            try {
                FileTime made = Files.readAttributes(file.toPath(), BasicFileAttributes.class)
                        .creationTime();
                seen.put(file, new Seen(file.isDirectory() ? "" : stampOf(file), made));
            } catch (NoSuchFileException _) {
                // It has just gone.
            }
        }
        return seen;
    }

    /**
     * Returns the sizes and times of the inputs of an item that has run. A later step's outputs must not pass for those, or the two
     * would rerun each other for ever. So only what is older than all that the item has rewritten counts, or what has counted before.
     *
     * @param earlier the stamps of its last success, if it has had one
     */
    Map<String, String> stampsOf(String item, Map<File, Seen> before, @Nullable Map<String, String> earlier)
            throws IOException {
        if (namesNoPath(item)) {
            return Map.of();
        }
        List<File> inputs = new ArrayList<>(namedBy(item));
        FileTime firstOutput = FileTime.fromMillis(Long.MAX_VALUE);
        for (Map.Entry<File, Seen> each : before.entrySet()) {
            if (!each.getKey().isDirectory()
                    && !inputs.contains(each.getKey())
                    && !each.getValue().stamp.equals(stampOf(each.getKey()))) {
                firstOutput = Collections.min(List.of(firstOutput, each.getValue().made));
            }
        }
        for (Map.Entry<File, Seen> each : before.entrySet()) {
            String path = each.getKey().getPath();
            if (!NodeSurvey.LOG.matcher(path).matches()
                    && (earlier == null
                            ? each.getValue().made.compareTo(firstOutput) < 0
                            : earlier.containsKey(path))) {
                inputs.add(each.getKey());
            }
        }
        Map<String, String> stamps = new TreeMap<>();
        for (File file : inputs) {
            stamps.put(file.getPath(), stampOf(file));
        }
        return stamps;
    }

    /** Returns a file that an item, or someone else, has rewritten while it ran. */
    Optional<File> changedSince(Map<File, Seen> before) throws IOException {
        for (Map.Entry<File, Seen> each : before.entrySet()) {
            File file = each.getKey();
            String stamp = each.getValue().stamp;
            if (file.isFile()
                    && !stamp.startsWith("0 ")
                    && !NodeSurvey.LOG.matcher(file.getPath()).matches()
                    && !stamp.equals(stampOf(file))) {
                return Optional.of(file);
            }
        }
        return Optional.empty();
    }

    /** Returns a file that is not as it was stamped. One that has come counts only if it is named, as others may be outputs. */
    Optional<String> changeFor(String item, Map<String, String> stamps) throws IOException {
        for (Map.Entry<String, String> stamp : stamps.entrySet()) {
            if (!stamp.getValue().equals(stampOf(new File(stamp.getKey())))) {
                return Optional.of(stamp.getKey());
            }
        }
        return namedBy(item).stream()
                .map(File::getPath)
                .filter(path -> !stamps.containsKey(path))
                .findFirst();
    }

    private String stampOf(File file) throws IOException {
        if (!file.isDirectory()) {
            return file.length() + " " + file.lastModified();
        }
        String stamp = largeFolders.get(file);
        if (stamp == null) {
            stamp = NamedFolders.stampOf(file.toPath());
            largeFolders.put(file, stamp);
        }
        return stamp;
    }
}
