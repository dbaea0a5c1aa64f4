package dev.troupe.internal.watch;

import dev.troupe.internal.watch.Trace.Use;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * Tells a program's edits of the files that it reads from another's. Between its own calls that change such a file, the size and time
 * must stand still. That is not known once it has mapped the file, or is no longer watched.
 */
final class InputEdits {
    private static final class Input {
        /** As it was read, or as the program's last call left it. */
        String stamp;

        boolean edited;
        boolean mapped;
        boolean contested;
        boolean unseen;

        Input(String stamp) {
            this.stamp = stamp;
        }
    }

    private final Map<Path, Input> inputs = new HashMap<>();

    /** What is in these is the program's own from the start. */
    private final Set<Path> replaced = new HashSet<>();

    private final Set<Path> opened = new HashSet<>();

    /** The inputs that a call is changing. */
    private final Set<Path> changing = new HashSet<>();

    private boolean anyEdited;
    private boolean blind;

    void note(Path path, Use use) {
        boolean writes = use == Use.UPDATE || use == Use.APPEND || use == Use.WRITE;
        if (use == Use.READ
                && !replaced.contains(path)
                && !inputs.containsKey(path)
                && Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            inputs.put(path, new Input(FileStamps.of(path.toFile())));
        } else if (writes) {
            opened.add(path);
        }
        Input input = inputs.get(path);
        if (input != null && opened.contains(path)) {
            input.edited = true;
            anyEdited = true;
        }
        if (writes) {
            var _ = beginsChange(path);
        }
        if (use == Use.WRITE) {
            replaced.add(path);
        }
    }

    boolean anyEdited() {
        return anyEdited;
    }

    /** Returns whether it is a file to look at again in {@link #changesEnded}. */
    boolean beginsChange(Path path) {
        Input input = inputs.get(path);
        if (input == null || !input.edited || replaced.contains(path)) {
            return false;
        }
        if (changing.add(path)) {
            compare(input, FileStamps.of(path.toFile()));
        }
        return true;
    }

    private void compare(Input input, String stamp) {
        if (!stamp.equals(input.stamp)) {
            input.unseen |= blind || input.mapped;
            input.contested |= !(blind || input.mapped);
        }
    }

    /** Is for when no thread is within a call that changes a file. */
    void changesEnded() {
        inputsIn(changing).forEach((path, input) -> input.stamp = FileStamps.of(path.toFile()));
        changing.clear();
    }

    private Map<Path, Input> inputsIn(Set<Path> paths) {
        Map<Path, Input> some = new HashMap<>();
        paths.forEach(path -> some.computeIfAbsent(path, inputs::get));
        return some;
    }

    void mapped(Path path) {
        Input input = inputs.get(path);
        if (input != null && beginsChange(path)) {
            input.mapped = true;
        }
    }

    /** From now on, not all of its writes are heard of. */
    void missesWrites() {
        blind = true;
    }

    /** @param stampAsLeft gives a file's stamp from when the program could last write it */
    InputUse use(Map<String, String> versions, Function<Path, String> keyOf, Function<Path, String> stampAsLeft) {
        InputUse use = new InputUse(versions, new HashSet<>(), new HashSet<>(), new HashSet<>());
        inputsIn(opened).forEach((path, input) -> {
            if (changing.contains(path)) {
                input.unseen |= blind;
            } else if (!replaced.contains(path)) {
                compare(input, stampAsLeft.apply(path));
            }
            use.edited().add(keyOf.apply(path));
            if (input.contested || input.unseen) {
                (input.contested ? use.contested() : use.unseen()).add(keyOf.apply(path));
            }
        });
        return use;
    }
}
