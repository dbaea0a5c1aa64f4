package dev.troupe.internal.program;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.credentials.CredentialsFile;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkingFolderTest {
    @TempDir
    Path folder;

    @Test
    void aCopyHasProgramsLinkedFilesAndEmptyFoldersButNotWhatIsLeftOut() throws IOException {
        Path source = folder.resolve("source");
        for (String name : List.of("empty", ".git/objects", "runs/first/trial")) {
            Files.createDirectories(source.resolve(name));
        }
        assertTrue(
                Files.writeString(source.resolve("train"), "program").toFile().setExecutable(true));
        Files.createSymbolicLink(source.resolve("data"), Files.writeString(folder.resolve("outside"), "rows"));
        Path archive = source.resolve("self.zip");
        Files.createFile(archive);
        Path copy = Files.createDirectory(folder.resolve("copy"));

        WorkingFolder.pack(source, List.of(source.resolve("runs/first"), source.resolve("missing")), archive);
        WorkingFolder.unpack(Files.newInputStream(archive), copy);

        try (Stream<Path> files = Files.walk(copy)) {
            assertEquals(
                    List.of("", "data", "empty", "runs", "train"),
                    files.map(file -> copy.relativize(file).toString()).sorted().toList());
        }
        assertEquals("rows", Files.readString(copy.resolve("data")));
        assertTrue(Files.isExecutable(copy.resolve("train")));
        assertFalse(Files.isExecutable(copy.resolve("data")));
    }

    @Test
    void nothingIsUnpackedOutsideTheFolder() throws IOException {
        ByteArrayOutputStream archive = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(archive)) {
            zip.putNextEntry(new ZipEntry("../escaped"));
        }
        Path copy = Files.createDirectory(folder.resolve("copy"));

        assertThrows(
                IOException.class, () -> WorkingFolder.unpack(new ByteArrayInputStream(archive.toByteArray()), copy));
        assertFalse(Files.exists(folder.resolve("escaped")));
    }

    @Test
    void credentialsAreLeftOutUnderAnyNameAndBehindALink() throws IOException {
        Path source = Files.createDirectory(folder.resolve("source"));
        CredentialsFile.write(source.resolve("exported"), CredentialsFile.fresh());
        Files.createSymbolicLink(source.resolve("link"), source.resolve("exported"));
        Path innocent = Files.writeString(source.resolve("credentials.pem"), "no TROUPE TOKEN is in here");

        assertEquals(List.of(source, innocent), WorkingFolder.list(source, List.of()));
    }
}
