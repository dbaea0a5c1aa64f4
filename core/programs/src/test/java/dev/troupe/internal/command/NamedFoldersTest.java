package dev.troupe.internal.command;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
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
}
