package dev.troupe.internal.array;

import static dev.troupe.internal.array.ArrayProgram.PLACE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.command.NamedFolders;
import dev.troupe.internal.command.NearbyFiles;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files and folders that single items name by absolute paths, as on a shared disk. */
final class ItemFiles {
    private static final Pattern ITEM_VARIABLE = Pattern.compile("\\$TROUPE_ITEM\\b|\\$\\{TROUPE_ITEM}");
    private static final Pattern LIST = Pattern.compile("(?i).*\\.(txt|[ct]sv|li?st)");
    private static final Pattern AFTER_A_SLASH = Pattern.compile("/([^/\\s\"'`;|&<>(){},]+)");
    private static final long MOST_SCRIPT_BYTES = 1 << 20;

    private final ArrayProgram program;

    /** A path within a script that is the same for all items is not among these. It is the survey's to see, which can tell a log. */
    private final List<String> templates;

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
        AFTER_A_SLASH.matcher(text).results().forEach(name -> namesInScripts.add(name.group(1)));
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

    private Stream<File> madeFrom(String item) {
        return absolute(templates.stream().map(word -> word.replace(PLACE, program.wordOf(item))));
    }

    private Stream<File> namedBy(String item) {
        return Stream.concat(
                madeFrom(item).filter(file -> file.isFile() || file.isDirectory()),
                absolute(program.argv().stream().skip(1)).filter(File::isFile));
    }

    private List<File> allOf(String item) {
        return Stream.concat(namedBy(item), madeFrom(item).flatMap(file -> nearby.goingWith(file).stream()))
                .distinct()
                .toList();
    }

    /** Returns the paths of the files whose changes are seen for this item alone. */
    List<String> pathsOf(long number, String item) {
        return Stream.concat(
                        allOf(item).stream().map(File::getPath),
                        Stream.ofNullable(program.fileOf())
                                .map(fileOf -> fileOf.apply(number, item)
                                        .toAbsolutePath()
                                        .normalize()
                                        .toString()))
                .toList();
    }

    /** Returns the sizes and times of what an item names, and of the files that go with those. */
    Map<String, String> stampsOf(String item) throws IOException {
        Map<String, String> stamps = new TreeMap<>();
        for (File file : allOf(item)) {
            stamps.put(file.getPath(), stampOf(file));
        }
        return stamps;
    }

    /** A side file that has come since does not count, as it may be the item's own output. */
    boolean areAsStamped(String item, Map<String, String> stamps) throws IOException {
        for (Map.Entry<String, String> stamp : stamps.entrySet()) {
            if (!stamp.getValue().equals(stampOf(new File(stamp.getKey())))) {
                return false;
            }
        }
        return namedBy(item).map(File::getPath).allMatch(stamps::containsKey);
    }

    private static String stampOf(File file) throws IOException {
        return file.isDirectory() ? NamedFolders.stampOf(file.toPath()) : file.length() + " " + file.lastModified();
    }
}
