package dev.troupe.internal.cli;

import dev.troupe.internal.array.ArrayProgram;
import dev.troupe.internal.program.WorkingFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Finds the files that every item of an array gets, by their names in its folder. */
final class ShippedInputs {
    private ShippedInputs() {}

    static SortedMap<String, Path> of(List<Path> given, String program, Path results) throws IOException {
        List<Path> sources = new ArrayList<>(given);
        if (program.contains("/") && !program.startsWith("/") && !program.contains("{}")) {
            sources.add(Path.of(program));
            ProgramCommand.checkScript(Path.of(program));
        }
        SortedMap<String, Path> named = new TreeMap<>();
        for (Path source : sources) {
            for (Path file : WorkingFolder.list(source, List.of(results))) {
                String name = Path.of(ArrayProgram.nameOf(source))
                        .resolve(source.relativize(file))
                        .toString();
                Path other = Files.isDirectory(file) ? null : named.put(name, file);
                if (other != null && !Files.isSameFile(other, file)) {
                    throw new CommandException(
                            "the inputs " + other + " and " + file + " would both be called " + name);
                }
            }
        }
        return named;
    }

    /** Returns those that have been uploaded to a folder. */
    static SortedMap<String, Path> in(Path folder) throws IOException {
        SortedMap<String, Path> named = new TreeMap<>();
        if (Files.exists(folder)) {
            try (Stream<Path> files = Files.walk(folder)) {
                files.filter(Files::isRegularFile)
                        .forEach(file -> named.put(folder.relativize(file).toString(), file));
            }
        }
        return named;
    }
}
