package dev.troupe.internal.command;

import dev.troupe.internal.cache.Uncacheable;
import java.io.File;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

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

    /** Returns names, of which some may be folders. */
    static List<File> foldersIn(String text) {
        return FOLDER.matcher(lessComments(text))
                .results()
                .map(match -> new File(match.group(match.group(1) == null ? 2 : 1)))
                .filter(folder -> !isInstalled(folder))
                .toList();
    }
}
