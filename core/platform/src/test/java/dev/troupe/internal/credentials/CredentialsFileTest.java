package dev.troupe.internal.credentials;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.TroupeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CredentialsFileTest {
    @TempDir
    Path folder;

    private static String mode(Path path) throws IOException {
        return PosixFilePermissions.toString(Files.getPosixFilePermissions(path));
    }

    @Test
    void firstUsesThatRaceEndWithOnePrivateFile() throws IOException {
        Path home = folder.resolve("home");

        List<String> made = IntStream.range(0, 4)
                .mapToObj(_ -> CompletableFuture.supplyAsync(
                        () -> CredentialsFile.of(home).export(), task -> new Thread(task).start()))
                .toList()
                .stream()
                .map(CompletableFuture::join)
                .distinct()
                .toList();

        assertEquals(List.of(Files.readString(home.resolve(CredentialsFile.NAME))), made);
        assertEquals(List.of(CredentialsFile.NAME), List.of(home.toFile().list()));
        assertEquals("rwx------", mode(home));
        assertEquals("rw-------", mode(home.resolve(CredentialsFile.NAME)));
    }

    @Test
    void aCopyThatOthersCanReadIsMadePrivate() throws IOException {
        Path file = Files.writeString(
                folder.resolve(CredentialsFile.NAME), CredentialsFile.fresh().export());
        Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));

        CredentialsFile.of(folder);

        assertEquals("rw-------", mode(file));
    }

    @Test
    void credentialsThatAreReplacedAreKept() throws IOException {
        Credentials earlier = CredentialsFile.of(folder);
        Credentials later = CredentialsFile.fresh();
        Path file = folder.resolve(CredentialsFile.NAME);

        Path kept = CredentialsFile.replace(file, later).orElseThrow();

        assertEquals(earlier.export(), Files.readString(kept));
        assertEquals("rw-------", mode(kept));
        assertEquals(later.export(), CredentialsFile.of(folder).export());
        assertEquals(Optional.empty(), CredentialsFile.replace(file, later));
    }

    @Test
    void textThatWasPastedOnWindowsIsRead() {
        Credentials credentials = CredentialsFile.fresh();
        String pasted = "\uFEFF" + credentials.export().replace("\n", " \r\n");

        assertEquals(credentials.export(), Credentials.parse(pasted, "a paste").export());
    }

    @Test
    void whatIsCutShortNewerOrMixedIsRefusedWithoutBeingQuoted() {
        String text = CredentialsFile.fresh().export();
        String other = CredentialsFile.fresh().export();
        String keyBegins = "-----BEGIN PRIVATE KEY";
        Map<String, String> faults = Map.of(
                text.substring(0, text.length() - 40),
                "not all of them",
                text.replace("format 1", "format 3"),
                "newer release",
                text.substring(0, text.indexOf(keyBegins)) + other.substring(other.indexOf(keyBegins)),
                "not the certificate's");

        faults.forEach((given, cause) -> {
            String message = assertThrows(
                            TroupeException.class,
                            () -> CredentialsFile.replace(
                                    folder.resolve("file"), Credentials.parse(given, "the input")))
                    .getMessage();
            assertTrue(message.contains(cause) && !message.contains("BEGIN"), message);
        });
        assertEquals(0, folder.toFile().list().length);
    }
}
