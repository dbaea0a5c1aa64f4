package dev.troupe.internal.array;

import dev.troupe.internal.process.FileNames;
import dev.troupe.internal.spi.Excerpt;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The ways to list an array's items. Each throws {@link IllegalArgumentException} with words for the user. */
public final class ItemSources {
    private static final long MOST_ITEMS = 100_000_000;
    private static final int MOST_CHARS = 16_384;
    private static final Pattern RANGE = Pattern.compile("(-?\\d{1,18})(?:\\s*(?:-|\\.\\.)\\s*(-?\\d{1,18}))?");
    private static final Pattern WILDCARD = Pattern.compile("[*?\\[{\\\\]");

    private ItemSources() {}

    /** Takes ranges such as {@code 1-100,200}. A first number with a leading zero sets the width in its range. */
    public static void range(String ranges, TextSpool items) throws IOException {
        for (String range : ranges.split(",", -1)) {
            Matcher ends = RANGE.matcher(range.strip());
            if (!ends.matches()) {
                throw new IllegalArgumentException("'" + Excerpt.of(range) + "' is not a range; write it like 1-100");
            }
            long first = Long.parseLong(ends.group(1));
            long last = ends.group(2) == null ? first : Long.parseLong(ends.group(2));
            if (last < first) {
                throw new IllegalArgumentException("the range " + range + " ends before it begins");
            }
            checkCount(items.size() + (last - first) + 1);
            int width = ends.group(1).startsWith("0") ? ends.group(1).length() : 0;
            for (long number = first; number <= last; number++) {
                String digits = Long.toString(number);
                items.add("0".repeat(Math.max(0, width - digits.length())) + digits);
            }
        }
    }

    private static void checkCount(long count) {
        if (count > MOST_ITEMS) {
            throw new IllegalArgumentException("an array may have " + MOST_ITEMS + " items, and this one has more");
        }
    }

    /** Takes the lines that are not blank, without the spaces at their ends. */
    public static void lines(InputStream bytes, String source, TextSpool items) throws IOException {
        StringBuilder line = new StringBuilder();
        try (Reader text = new BufferedReader(new UnicodeReader(bytes))) {
            for (int next = 0; next >= 0; ) {
                next = text.read();
                if (next == 0) {
                    throw new CharacterCodingException();
                } else if (next < 0 || next == '\n' || next == '\r') {
                    String item = line.toString().strip();
                    if (!item.isEmpty()) {
                        items.add(item);
                        checkCount(items.size());
                    }
                    line.setLength(0);
                } else if (line.append((char) next).length() > MOST_CHARS) {
                    throw new IllegalArgumentException(
                            "item " + (items.size() + 1) + " of " + source + " has over " + MOST_CHARS + " characters");
                }
            }
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException(source + " is not UTF-8 text; save it as that", e);
        }
    }

    /** Takes the files that match, by name. As in a shell, a wildcard leaves out hidden ones. The results are never items. */
    public static void files(String glob, Path results, TextSpool items) throws IOException {
        List<String> parts = List.of(glob.split("/+"));
        int fixed = (int)
                parts.stream().takeWhile(part -> !WILDCARD.matcher(part).find()).count();
        if (Files.isRegularFile(Path.of(glob))) {
            items.add(Path.of(glob).normalize().toString());
            return;
        }
        Path root =
                Path.of(glob.startsWith("/") ? "/" : "", parts.subList(0, fixed).toArray(String[]::new));
        if (fixed == parts.size() || !Files.isDirectory(root)) {
            return;
        }
        String rest = String.join("/", parts.subList(fixed, parts.size()));
        PathMatcher matcher = root.getFileSystem().getPathMatcher("glob:" + rest.replace("**/", "{**/,}"));
        boolean hidden = rest.startsWith(".") || rest.contains("/.");
        try (Stream<Path> all = Files.walk(
                root, rest.contains("**") ? Integer.MAX_VALUE : parts.size() - fixed, FileVisitOption.FOLLOW_LINKS)) {
            for (Path file : all.filter(each -> matcher.matches(root.relativize(each))
                            && (hidden || !("/" + root.relativize(each)).contains("/."))
                            && !ResultsFolder.owns(
                                    results, each.toAbsolutePath().normalize())
                            && !Files.isDirectory(each))
                    .sorted()
                    .toList()) {
                if (!FileNames.survives(file)) {
                    throw new IllegalArgumentException(
                            "the name of " + file + " is not text in this locale's encoding; rename it");
                }
                items.add(file.normalize().toString());
            }
        }
    }

    /** Takes the items that a spool has left in a file. */
    public static void spooled(Path file, TextSpool items) throws IOException, InterruptedException {
        forEach(file, (_, text) -> items.add(text));
    }

    public interface Visitor {
        void visit(long number, String text) throws IOException, InterruptedException;
    }

    public static void forEach(Path spooled, Visitor visitor) throws IOException, InterruptedException {
        try (TextSpool.Cursor cursor = new TextSpool.Cursor(spooled)) {
            for (long number = 1; cursor.hasNext(); number++) {
                visitor.visit(number, cursor.next());
            }
        }
    }
}
