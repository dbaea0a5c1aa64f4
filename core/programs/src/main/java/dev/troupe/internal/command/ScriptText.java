package dev.troupe.internal.command;

import java.io.File;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a command line or a user's script reaches without naming a file: the files that it picks by a pattern, and the folders that it lists. */
final class ScriptText {
    private static final Pattern INSTALLED = Pattern.compile("/(usr|etc|s?bin|lib[^/]*)(/(?!local/s?bin/|src/).*)?"
            + "|.*/(site-packages|node_modules|profile\\.d|libexec|shims|condabin)/.*|.*/bin/(activate|conda).*");

    private static final Pattern COMMENT = Pattern.compile("(?m)^\\s*(#|//).*");

    /** The last step of a name, if that has a wildcard. */
    private static final Pattern GLOB = Pattern.compile("(?<=([\\s=\"'/]))[\\w.-]*+\\*[\\w.*-]*+(?![)/])");

    private static final Pattern LISTS = Pattern.compile(
            "\\*/\\*|\\*/\\w|(?<![\\w.])(ls|find) |(?i)\\b(rglob|listdir|walk|scandir|iterdir|list\\.files|readdir\\w*|opendir)\\s*\\(");

    private static final Pattern COMPUTED_IMPORT = Pattern.compile("\\b(import_module|__import__)\\b");
    private static final Pattern UPWARDS =
            Pattern.compile("parents\\[(\\d)]|(\\.parent){2,9}\\b|(dirname\\W{1,9}(os\\.path\\.)?){2,9}");

    private ScriptText() {}

    static boolean isInstalled(File file) {
        return INSTALLED.matcher(file.getPath()).matches();
    }

    static String lessComments(String text) {
        return COMMENT.matcher(text).replaceAll("");
    }

    /** Returns the patterns by which it may pick files from a folder. Outside a shell, a bare {@code *} multiplies. */
    static List<String> globsIn(String text, boolean shell) {
        return Stream.concat(
                        GLOB.matcher(lessComments(text))
                                .results()
                                .filter(glob -> shell
                                        || !glob.group().matches("\\*+")
                                        || glob.group(1).matches("[\"'/]"))
                                .map(MatchResult::group),
                        COMPUTED_IMPORT.matcher(text).results().map(_ -> "*.py"))
                .distinct()
                .toList();
    }

    static boolean listsFolders(String text) {
        return LISTS.matcher(lessComments(text)).find();
    }

    /** Returns how far above its own folder a script goes without writing {@code ..}. */
    static int levelsUp(String text) {
        return UPWARDS.matcher(text)
                .results()
                .mapToInt(up -> up.group(1) != null
                        ? Integer.parseInt(up.group(1))
                        : up.group().split("parent|dirname", -1).length - 2)
                .max()
                .orElse(0);
    }
}
