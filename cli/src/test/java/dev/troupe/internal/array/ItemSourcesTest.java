package dev.troupe.internal.array;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;

class ItemSourcesTest {
    private interface Source {
        void fill(TextSpool items) throws IOException;
    }

    private static List<String> itemsOf(Source source) throws Exception {
        List<String> found = new ArrayList<>();
        try (TextSpool items = new TextSpool()) {
            source.fill(items);
            ItemSources.forEach(items.file(), (_, text) -> found.add(text));
        }
        return found;
    }

    private static List<String> linesOf(byte[] file) throws Exception {
        return itemsOf(items -> ItemSources.lines(new ByteArrayInputStream(file), "it", items));
    }

    private static void assertRefused(String words, Executable step) {
        String why = assertThrows(IllegalArgumentException.class, step).getMessage();
        assertTrue(why.contains(words), why);
    }

    @Test
    void rangesKeepTheirWidthAndBadOnesAreRefusedAtOnce() throws Exception {
        assertEquals(
                List.of("08", "09", "10", "-1", "0", "7"), itemsOf(items -> ItemSources.range("08-10, -1-0,7", items)));
        assertRefused("ends before", () -> itemsOf(items -> ItemSources.range("3-1", items)));
        assertRefused("not a range", () -> itemsOf(items -> ItemSources.range("1-x", items)));
        assertRefused("may have", () -> itemsOf(items -> ItemSources.range("1-999999999999", items)));
    }

    @Test
    void linesAreTheSameHoweverTheyWereSaved() throws Exception {
        for (String text : List.of("a b\né\n", "\uFEFFa b \r\n\r\né", "a b\ré\r")) {
            assertEquals(List.of("a b", "é"), linesOf(text.getBytes(StandardCharsets.UTF_8)));
        }
        assertEquals(List.of("é"), linesOf("é\r\n".getBytes(StandardCharsets.UTF_16)));
        assertRefused("not UTF-8", () -> linesOf("é\n".getBytes(StandardCharsets.ISO_8859_1)));
        assertRefused("item 1 of it has over", () -> linesOf("x".repeat(20_000).getBytes(StandardCharsets.UTF_8)));
    }

    @Test
    void aPatternMatchesAsInAShellButNeverTheResults(@TempDir Path folder) throws Exception {
        for (String name : List.of("b.fq", "a.fq", "._a.fq", "deep/c.fq", "out/1/d.fq")) {
            Files.createDirectories(folder.resolve(name).getParent());
            Files.createFile(folder.resolve(name));
        }
        Path results = folder.resolve("out");
        assertEquals(
                List.of(folder + "/a.fq", folder + "/b.fq"),
                itemsOf(items -> ItemSources.files(folder + "/*.fq", results, items)));
        assertEquals(
                List.of(folder + "/a.fq", folder + "/b.fq", folder + "/deep/c.fq"),
                itemsOf(items -> ItemSources.files(folder + "/**/*.fq", results, items)));
    }
}
