package dev.troupe.internal.command;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NamedFoldersTest {
    @ParameterizedTest
    @CsvSource(delimiter = '#', quoteCharacter = '`', textBlock = """
            cat @/data/*.csv                       # data/a.csv! data/part-1!
            cat "@/data"/*.csv                     # data/a.csv! data/part-1!
            cat @/data/part-$i                     # data/part-1
            open('@/data/part-' + i)               # data/part-1
            open(f"@/data/{name}")                 # data/a.csv data/part-1
            for f in os.listdir("@/data")          # data/a.csv! data/part-1!
            cd @/data && cat $name                 # data/a.csv data/part-1
            ls '@/my data'                         # my data/b!
            cat @/data/a.csv /tmp /usr/share/$x    # ``
            """)
    void findsTheFilesThatATextMayReach(String text, String expected, @TempDir Path top) throws IOException {
        for (String name : List.of("data/a.csv", "data/part-1", "data/.swp", "my data/b")) {
            Files.createDirectories(top.resolve(name).getParent());
            Files.writeString(top.resolve(name), "1");
        }
        NamedFolders folders = new NamedFolders();
        Map<String, String> parts = new TreeMap<>();

        folders.read(text.replace("@", top.toString()));
        folders.addTo(parts, false);

        assertEquals(
                expected,
                parts.entrySet().stream()
                        .map(part -> part.getKey().replace("the file " + top + "/", "")
                                + (part.getValue().startsWith(NamedFolders.LISTED) ? "!" : ""))
                        .collect(Collectors.joining(" ")));
    }

    private static String digestIn(Path folder) throws IOException {
        NamedFolders folders = new NamedFolders();
        Map<String, String> parts = new TreeMap<>();
        folders.read("cat " + folder + "/*");
        folders.addTo(parts, false);
        return parts.get("the file " + folder + "/table");
    }

    @ParameterizedTest
    @CsvSource({"100000, SAME, DIFFERENT", "70000000, DOUBTFUL, DOUBTFUL"})
    void anotherFileOfTheSameSizeAndTimeNeverPassesForTheFirst(
            long size, Likeness ofACopy, Likeness ofAnother, @TempDir Path top) throws IOException {
        replaceTable(top, size, 1);
        String first = digestIn(top);
        assertEquals(Likeness.SAME, Likeness.of(first, digestIn(top)));
        replaceTable(top, size, 1);
        String copy = digestIn(top);
        assertEquals(ofACopy, Likeness.of(first, copy));

        replaceTable(top, size, 2);

        assertEquals(ofAnother, Likeness.of(copy, digestIn(top)));
    }

    private static void replaceTable(Path folder, long size, int middle) throws IOException {
        Path draft = folder.resolve("draft");
        try (RandomAccessFile file = new RandomAccessFile(draft.toFile(), "rw")) {
            file.setLength(size);
            file.seek(size / 2);
            file.write(middle);
        }
        Files.setLastModifiedTime(draft, FileTime.fromMillis(0));
        Files.move(draft, folder.resolve("table"), StandardCopyOption.ATOMIC_MOVE);
    }

    @Test
    void aScanThatStopsSaysSo(@TempDir Path top) throws IOException {
        Files.createFile(top.resolve("a"));
        Files.createFile(top.resolve("b"));

        assertTrue(FolderScan.of(top, "", 2).whole());
        assertTrue(FolderScan.of(top, "", 1).digest().startsWith(FolderScan.IN_PART));
    }
}
