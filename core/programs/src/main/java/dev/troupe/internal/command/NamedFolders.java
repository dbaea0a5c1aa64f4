package dev.troupe.internal.command;

import dev.troupe.internal.cache.FileDigests;
import dev.troupe.internal.watch.FileStamps;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The files that an array's command may reach without naming them: those in a folder that it names, and those that fit a name which it
 * completes as it runs, as in {@code /data/part-$i}.
 */
public final class NamedFolders {
    /** Starts the digest of a file whose coming or going matters, as the command seems to list its folder. */
    public static final String LISTED = "listed ";

    /** The digest of a file with nothing in it. */
    public static final String EMPTY = "empty";

    /** More files than this are one part together. */
    private static final int MOST_PARTS = 10_000;

    /** Such a file counts by its content alone. */
    private static final long SMALL_FILE_BYTES = 64 << 10;

    /** So much of the larger ones is read too, by which a new mode or link is told from new content. */
    private static final long MOST_READ_BYTES = 64 << 20;

    /** An absolute path, up to where it ends or the command fills something in. */
    private static final Pattern PATH = Pattern.compile(
            "(?<![^\\s\"'=<(,:\\[])(/(?:[\\p{L}\\p{M}\\p{N}_.@+/-]|(?<=\\\\) |\\\\(?= ))*+)([$*?{%\\[]|[\"']\\s*[+$*]|[\"']/)?");

    private static final Pattern QUOTED_PATH =
            Pattern.compile("(?<=[\"'])(/[^\"'$*?{%\\n]* [^\"'$*?{%\\n]*)([$*?{%])?");

    private static final Pattern LISTS =
            Pattern.compile("[/ ]\\*(?![ *\\w])|\\*\\.\\w|(?i)\\b(ls|find|du|tar|zip|rsync|(grep|cp) -\\w*r\\w*"
                    + "|\\w*glob|listdir|walk\\w*|scandir|iterdir|list\\.?files|read_?dir\\w*|opendir)\\b");

    private final Map<Path, Boolean> starts = new TreeMap<>();
    private final Set<Path> folders = new TreeSet<>();
    private boolean lists;
    private long bytesLeft = MOST_READ_BYTES;

    /** Takes a command line or a user's script, less what it only writes to. */
    void read(String text) {
        lists |= LISTS.matcher(text).find();
        Stream.of(PATH, QUOTED_PATH)
                .flatMap(each -> each.matcher(text).results())
                .forEach(match -> {
                    String name = match.group(1).replace("\\ ", " ");
                    if (new File(name).isDirectory()
                            && (match.group(2) == null
                                    || name.endsWith("/")
                                    || match.group(2).endsWith("/"))) {
                        folders.add(Path.of(name).normalize());
                        lists |= "*".equals(match.group(2));
                    } else if (match.group(2) != null) {
                        starts.merge(
                                Path.of(name).normalize(), match.group(2).matches(".*[*?\\[]"), Boolean::logicalOr);
                    }
                });
    }

    /**
     * Adds a part for each file that has none.
     *
     * @param opaque whether the command is a program whose text was not read, and which so may list any folder
     */
    void addTo(Map<String, String> parts, boolean opaque) throws IOException {
        for (Path folder : folders) {
            add(folder, "", lists || opaque, parts);
        }
        for (Map.Entry<Path, Boolean> start : starts.entrySet()) {
            Path folder = start.getKey().getParent();
            if (folder != null) {
                add(folder, String.valueOf(start.getKey().getFileName()), start.getValue(), parts);
            }
        }
    }

    private void add(Path folder, String start, boolean listed, Map<String, String> parts) throws IOException {
        FolderScan scan = FolderScan.of(folder, start);
        if (scan.files().size() > MOST_PARTS) {
            parts.put("the folder " + folder.resolve(start), scan.digest());
            return;
        }
        for (Map.Entry<Path, BasicFileAttributes> file : scan.files().entrySet()) {
            String part = "the file " + file.getKey();
            try {
                if (!parts.containsKey(part)) {
                    parts.put(
                            part,
                            (listed ? LISTED : "") + digestOf(file.getKey().toFile(), file.getValue()));
                }
            } catch (NoSuchFileException gone) {
                // So it is no part.
            }
        }
    }

    static boolean holdsData(Path folder, String start) {
        return !folder.toString().matches(start.isEmpty() ? "/|(/var)?/tmp|/home(/[^/]+)?|/root" : "/")
                && !folder.toString().matches("/(proc|sys|dev|run)(/.*)?|.*/(s?bin|lib(32|64)?)")
                && !ScriptText.isInstalled(folder.toFile())
                && !(Files.exists(folder.resolve("include")) && Files.exists(folder.resolve("lib")));
    }

    private String digestOf(File file, BasicFileAttributes status) throws IOException {
        if (status.size() <= SMALL_FILE_BYTES) {
            return status.size() == 0 ? EMPTY : FileDigests.of(file);
        }
        String version = FileStamps.versionOf(file);
        boolean read = status.size() <= bytesLeft && file.canRead();
        bytesLeft -= read ? status.size() : 0;
        return Likeness.digestOf(FolderScan.stampOf(status), read ? FileDigests.ofContent(file) : "", version);
    }
}
