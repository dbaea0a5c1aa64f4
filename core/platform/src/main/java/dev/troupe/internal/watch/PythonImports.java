package dev.troupe.internal.watch;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells Python's search for a module from other listings. It lists its script's folder at any import, and if that counted, so would each result that is saved there. */
final class PythonImports {
    /** Python's search for a module looks at a folder three times, and opens it, before it lists it. */
    private static final int LOOKS_OF_AN_IMPORT = 4;

    private static final String MODULE_PATH = "PYTHONPATH=";

    private record Looks(Path path, int count, boolean listed) {}

    /** By thread: its latest calls, if they were all about one folder. */
    private final Map<Integer, Looks> looks = new HashMap<>();

    /** By thread of Python: the folders that it has listed, as if to import. */
    private final Map<Integer, Set<Path>> listed = new HashMap<>();

    void looked(int thread, Path path) {
        Looks last = looks.get(thread);
        int before = last != null && !last.listed() && last.path().equals(path) ? last.count() : 0;
        looks.put(thread, new Looks(path, before + 1, false));
    }

    boolean explainsListing(StoppedThread thread, @Nullable Path folder) throws IOException {
        Looks last = looks.remove(thread.id());
        if (last == null
                || !last.path().equals(folder)
                || last.count() != LOOKS_OF_AN_IMPORT
                || !(last.listed() || isFirstSearch(thread, last.path()))) {
            return false;
        }
        looks.put(thread.id(), new Looks(last.path(), last.count(), true));
        return true;
    }

    void ended(int thread) {
        looks.remove(thread);
        listed.remove(thread);
    }

    /** A script's own checks of a folder can make the same calls, so it must be one that Python searches, and does so only once. */
    private boolean isFirstSearch(StoppedThread thread, Path folder) throws IOException {
        if (!String.valueOf(Files.readSymbolicLink(thread.proc("exe")).getFileName())
                        .startsWith("python")
                || !listed.computeIfAbsent(thread.id(), _ -> new HashSet<>()).add(folder)) {
            return false;
        }
        File here = thread.proc("cwd").toFile();
        List<File> searched = new ArrayList<>();
        for (String word : thread.wordsOf("cmdline").stream().skip(1).toList()) {
            if (word.equals("-m") || word.equals("-c")) {
                searched.add(here);
                break;
            } else if (!word.startsWith("-")) {
                searched.add(within(here, word).getCanonicalFile().getParentFile());
                break;
            }
        }
        for (String variable : thread.wordsOf("environ")) {
            if (variable.startsWith(MODULE_PATH)) {
                Arrays.stream(variable.substring(MODULE_PATH.length()).split(":"))
                        .forEach(each -> searched.add(within(here, each)));
            }
        }
        for (File each : searched) {
            if (each != null && each.getCanonicalPath().equals(folder.toString())) {
                return true;
            }
        }
        return false;
    }

    private static File within(File folder, String name) {
        return name.startsWith("/") ? new File(name) : new File(folder, name);
    }
}
