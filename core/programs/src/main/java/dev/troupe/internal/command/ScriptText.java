package dev.troupe.internal.command;

import dev.troupe.internal.cache.Uncacheable;
import java.io.File;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What a command line or a user's script reaches without naming a file: servers, and folders in which it makes up names. */
final class ScriptText {
    private static final Pattern INSTALLED = Pattern.compile("/(usr|etc|s?bin|lib[^/]*)(/(?!local/s?bin/|src/).*)?"
            + "|.*/(site-packages|node_modules|profile\\.d|libexec|shims|condabin)/.*|.*/bin/(activate|conda).*");

    private static final Pattern COMMENT = Pattern.compile("(?m)^\\s*(#|//).*");
    private static final Pattern SERVER = Pattern.compile("(?m)(?<=^|[\"'=])(?!file:)[a-z][a-z0-9+]*://"
            + "|(?<![\\w.-])(curl|wget|psql|mysql|redis-cli|ssh|scp|aws|gsutil)(?=$|[\"']|\\s+[^\\s=])");

    /** As in {@code /data/part-$i}, {@code "/data/part-" + i} or {@code join("/data", name)}. */
    private static final Pattern FOLDER = Pattern.compile(
            "(?<![^\\s\"'=<(])(/[\\w.@+/-]*)/[\\w.-]*(?:[$*?{%]|[\"']\\s*\\+)|(?<=[\"'=])(/[\\w.@+/-]+)(?![^\\s\"';])");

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

    static void refuseServers(String text, String where) {
        Matcher server = SERVER.matcher(lessComments(text));
        if (server.find()) {
            throw new Uncacheable(where + " has '" + server.group() + "', and a server's answer is not known");
        }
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

    /** Returns names, of which some may be folders. */
    static List<File> foldersIn(String text) {
        return FOLDER.matcher(lessComments(text))
                .results()
                .map(match -> new File(match.group(match.group(1) == null ? 2 : 1)))
                .filter(folder -> !isInstalled(folder))
                .toList();
    }
}
