package dev.troupe.internal.spawn;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AotCacheTest {
    @TempDir
    Path folder;

    private AotCache cache;

    private void write(Path file) throws IOException {
        Files.createDirectories(file.getParent());
        Files.writeString(file, "contents");
    }

    @BeforeEach
    void install() throws IOException {
        for (String name : List.of("jdk/lib/modules", "troupe.jar", "lib/a.jar")) {
            write(folder.resolve(name));
        }
        cache = new AotCache(folder.resolve("aot"), folder.resolve("jdk"), folder.resolve("troupe.jar"));
    }

    @Test
    void aCacheIsUsedOnceItIsThereAndIsNotBuiltAgain() throws Exception {
        assertEquals(List.of(), cache.options());

        write(cache.file());

        assertEquals("-XX:AOTCache=" + cache.build(), cache.options().getFirst());
        assertEquals("contents", Files.readString(cache.file()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdk/lib/modules", "troupe.jar", "lib/a.jar", "lib/new.jar"})
    void aCacheIsNotUsedAfterAnyChangeEvenToAnOlderFile(String changed) throws IOException {
        write(cache.file());

        write(folder.resolve(changed));
        Files.setLastModifiedTime(folder.resolve(changed), FileTime.fromMillis(0));

        assertEquals(List.of(), cache.options());
    }

    @Test
    void aBuildThatIsClosedBeforeItsDelayLeavesNothing() {
        AotCache.Pending pending = cache.buildAfter(Duration.ofDays(1));

        pending.close();

        assertFalse(pending.builder().isAlive());
        assertFalse(Files.exists(folder.resolve("aot")));
    }
}
