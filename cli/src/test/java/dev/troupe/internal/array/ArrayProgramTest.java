package dev.troupe.internal.array;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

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

    @Test
    void aNameThatOnlyFollowsTheItemIsNotOneThatAllRead() throws IOException {
        ItemFiles files = new ItemFiles(of("sh", "-c", "diff /data/{}/x.txt /data/control.txt"));

        assertFalse(files.isNamedForAll("/data/s1/x.txt"));
        assertTrue(files.isNamedForAll("/data/control.txt"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "$TROUPE_ITEM", "\"${TROUPE_ITEM}\""})
    void aFileThatAScriptNamesForTheItemIsItsOwnButNotItsLog(String item) throws IOException {
        Path file = Files.writeString(folder.resolve("7.txt"), "a");
        Path log = Files.writeString(folder.resolve("log"), "a");

        assertEquals(
                List.of(file.toFile()),
                new ItemFiles(of("sh", "-c", "cat " + folder + "/" + item + ".txt >>" + log)).placesOf("7"));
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
