package dev.troupe.internal.command;

import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.internal.codec.ValueCodec;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

record CommandFolder(Path path) {
    CommandFolder(String path) {
        this(Path.of(path));
    }

    /** Makes the folder, with the folders that the outputs will be in. Inputs are executable, as one may be the program. */
    void fill(List<String> names, List<Blob> contents, List<String> outputs) throws IOException {
        if (!Files.isDirectory(path)) {
            Files.createDirectories(path);
        }
        if (names.isEmpty() && outputs.isEmpty()) {
            return;
        }
        for (String name : Stream.concat(names.stream(), outputs.stream()).toList()) {
            Files.createDirectories(requireNonNull(path.resolve(name).getParent()));
        }
        for (int i = 0; i < names.size(); i++) {
            Path file = path.resolve(names.get(i));
            contents.get(i).copyTo(file);
            var _ = file.toFile().setExecutable(true);
        }
    }

    /** Returns whether a command has left it empty and usable. */
    boolean isAsNew() {
        File folder = path.toFile();
        String[] content = folder.list();
        return content != null
                && content.length == 0
                && folder.canWrite()
                && folder.canExecute()
                && !Files.isSymbolicLink(path);
    }

    /** Returns those of the files that have been written, which can be read for as long as the arena is open. */
    Map<String, Blob> read(List<String> names, Arena arena) {
        Map<String, Blob> files = new HashMap<>();
        for (String name : names) {
            if (Files.isRegularFile(path.resolve(name))) {
                files.put(name, ValueCodec.blobOf(path.resolve(name), arena));
            }
        }
        return files;
    }
}
