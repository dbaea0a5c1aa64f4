package dev.troupe.internal.array;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArrayProgramTest {
    @TempDir
    Path folder;

    private static ArrayProgram of(String... argv) {
        return new ArrayProgram(List.of(argv), new TreeMap<>(), List.of(), Map.of(), 0, 0, 0, null);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"sh -c", "bash -ceo pipefail", "bash -c -o pipefail -O extglob --", "env bash -o errexit -c +x"})
    void anItemIsNoPartOfAScriptWhateverOptionsComeBefore(String start) throws IOException {
        assertThrows(
                IllegalArgumentException.class,
                () -> of((start + " {}").split(" ")).check(1, "x; y"));
        of((start + " true {}").split(" ")).check(1, "x; y");
    }

    @Test
    void anItemsFileDoesNotReplaceAnInput() throws IOException {
        Path input = Files.writeString(folder.resolve("data"), "a");
        Path item =
                Files.writeString(Files.createDirectory(folder.resolve("in")).resolve("data"), "b");
        ArrayProgram program = new ArrayProgram(
                List.of("cat"),
                new TreeMap<>(Map.of("data", input)),
                List.of(),
                Map.of(),
                0,
                0,
                0,
                (_, text) -> Path.of(text));

        program.check(1, input.toString());
        assertTrue(assertThrows(IllegalArgumentException.class, () -> program.check(2, item.toString()))
                .getMessage()
                .contains("one name"));
    }

    @ParameterizedTest
    @CsvSource({"s1, s1/reads/a.txt", "s1, s1_R1.fq", "s1.bam, s1.bam.bai"})
    void anEditInAnItemsFolderOrToAFileOfItsStemIsSeen(String name, String file) throws IOException {
        Files.createDirectories(folder.resolve(file).getParent());
        Files.writeString(folder.resolve(file), "1");
        String item = folder.resolve(name).toString();
        Map<String, String> stamps = files().stampsOf(item, files().before(item), null);
        Files.writeString(folder.resolve("s10_R1.fq"), "another's");
        assertEquals(Optional.empty(), files().changeFor(item, stamps));

        Files.writeString(folder.resolve(file), "22");

        assertEquals(Optional.of(folder.resolve(file).toString()), files().changeFor(item, stamps));
    }

    @Test
    void anItemsFileThatChangesUnderItIsFound() throws IOException {
        Path file = Files.writeString(folder.resolve("s1.fq"), "1");
        Map<File, ItemFiles.Seen> before = files().before(file.toString());
        assertEquals(Optional.empty(), files().changedSince(before));

        Files.writeString(file, "22");

        assertEquals(Optional.of(file.toFile()), files().changedSince(before));
    }

    private ItemFiles files() throws IOException {
        return new ItemFiles(of("run", "{}"));
    }

    @Test
    void whatALaterStepWritesBesideAnItemIsNoInputOfIt() throws IOException {
        String item = folder.toString();
        Path input = Files.writeString(folder.resolve("reads"), "1");
        Map<String, String> first = files().stampsOf(item, files().before(item), null);
        Path own = Files.writeString(folder.resolve("sorted"), "1");
        Path later = Files.writeString(folder.resolve("count"), "1");
        assertEquals(Optional.empty(), files().changeFor(item, first));

        Map<File, ItemFiles.Seen> before = files().before(item);
        Files.writeString(own, "22");

        assertEquals(
                Set.of(input.toString()), files().stampsOf(item, before, first).keySet());
        assertFalse(files().stampsOf(item, before, null).containsKey(later.toString()));
    }

    @Test
    void aNameThatOnlyFollowsTheItemIsNotOneThatAllRead() throws IOException {
        ItemFiles files = new ItemFiles(of("sh", "-c", "diff /data/{}/x.txt /data/control.txt"));

        assertFalse(files.isNamedForAll("/data/s1/x.txt"));
        assertTrue(files.isNamedForAll("/data/control.txt"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "$TROUPE_ITEM", "\"${TROUPE_ITEM}\""})
    void aFileThatAScriptNamesForTheItemIsStampedButNotItsLog(String item) throws IOException {
        Path file = Files.writeString(folder.resolve("7.txt"), "a");
        Path log = Files.writeString(folder.resolve("log"), "a");

        assertEquals(
                Set.of(file.toString()),
                new ItemFiles(of("sh", "-c", "cat " + folder + "/" + item + ".txt >>" + log))
                        .stampsOf("7", Map.of(), null)
                        .keySet());
    }

    @Test
    void eachNodeIsComparedWithItselfUnlessAllAreNew() {
        Map<String, String> one = Map.of("the file /t", "1");
        Map<String, String> two = Map.of("the file /t", "2");
        Map<String, String> three = Map.of("the file /t", "3");
        NodeSurvey last = new NodeSurvey(0, Map.of("a", one, "b", two), Set.of());

        assertEquals(Optional.empty(), last.changeIn(Map.of("b", two, "c", three), _ -> true));
        assertEquals(Optional.empty(), last.changeIn(Map.of("c", two), _ -> true));
        assertEquals(Optional.of("the file /t"), last.changeIn(Map.of("a", one, "b", one), _ -> true));
        assertEquals(Optional.of("the file /t"), last.changeIn(Map.of("c", three), _ -> true));
    }
}
