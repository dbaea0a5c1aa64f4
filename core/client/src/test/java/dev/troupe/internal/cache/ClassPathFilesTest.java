package dev.troupe.internal.cache;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClassPathFilesTest {
    @Test
    void aShippedJarThatAnotherJobHasUsedIsUnchanged(@TempDir Path folder) throws IOException {
        Path jar = folder.resolve("0".repeat(64) + ".jar");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
            zip.putNextEntry(new ZipEntry("a"));
            zip.write(7);
        }
        try (ClassPathFiles files = new ClassPathFiles(List.of(jar))) {
            assertArrayEquals(new byte[] {7}, files.read(files.entries().getFirst(), "a"));
            Files.setLastModifiedTime(jar, FileTime.fromMillis(1000));
            assertDoesNotThrow(files::checkUnchanged);
        }
    }
}
