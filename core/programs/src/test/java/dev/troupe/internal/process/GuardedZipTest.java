package dev.troupe.internal.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.trial.FolderZip;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GuardedZipTest {
    @TempDir
    Path folder;

    private Path archive(int level, String content, String... names) throws IOException {
        Path archive = folder.resolve("archive.zip");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
            zip.setLevel(level);
            for (String name : names) {
                zip.putNextEntry(new ZipEntry(name));
                zip.write(content.getBytes(ISO_8859_1));
            }
        }
        return archive;
    }

    private String refusalOf(Path archive) throws IOException {
        Path copy = Files.createDirectories(folder.resolve("copy"));
        try (Arena arena = Arena.ofShared()) {
            return assertThrows(
                            IOException.class, () -> FolderZip.unpack(ValueCodec.blobOf(archive, arena), copy, false))
                    .getMessage();
        }
    }

    @Test
    void noNameLeadsOutside() throws IOException {
        for (String name : List.of("../out", "in/../../out", "../copy2/", folder + "/out", ".", "nul\0")) {
            String refusal = refusalOf(archive(Deflater.NO_COMPRESSION, "", name));
            assertTrue(refusal.contains("archive"), refusal);
        }
        try (Stream<Path> files = Files.walk(folder)) {
            assertEquals(3, files.count());
        }
    }

    @Test
    void anEntryThatIsMarkedAsALinkLeadsNowhere() throws IOException {
        Path archive = archive(Deflater.NO_COMPRESSION, "..", "link", "link/out");
        byte[] bytes = Files.readAllBytes(archive);
        int header = new String(bytes, ISO_8859_1).indexOf("PK\1\2");
        // In the central directory: made on Unix, with the mode of a symbolic link.
        ByteBuffer.wrap(bytes)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(header + 5, (byte) 3)
                .putInt(header + 38, 0xa1ff << 16);

        refusalOf(Files.write(archive, bytes));

        assertFalse(Files.isSymbolicLink(folder.resolve("copy/link")));
        assertFalse(Files.exists(folder.resolve("out")));
    }

    @Test
    void expansionStopsAtTheLimit() throws IOException {
        Path archive = archive(Deflater.BEST_SPEED, "0".repeat(1 << 20), "zeros");

        assertEquals("the archive expands to more than " + Files.size(archive) + " bytes", refusalOf(archive));
        assertTrue(Files.size(folder.resolve("copy/zeros")) <= Files.size(archive));
    }
}
