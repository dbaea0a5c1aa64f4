package dev.troupe.internal.cli;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CompiledAppsTest {
    @TempDir
    Path folder;

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.writeString(folder.resolve(name), text);
    }

    private CompiledApps.Entry compile(Path file) throws IOException {
        return new CompiledApps(folder.resolve("cache")).get(SourceFile.read(file), List.of());
    }

    @Test
    void aProgramIsCompiledAgainOnlyWhenOneOfItsSourcesChanges() throws IOException {
        Path app =
                write("src/a/App.java", "package a; class Other {} public class App { void main() { new b.Part(); } }");
        write("src/b/Part.java", "package b; public class Part {}");
        CompiledApps.Entry first = compile(app);
        Path note;
        try (Stream<Path> files = Files.list(folder.resolve("cache"))) {
            note = files.filter(Files::isRegularFile).findAny().orElseThrow();
        }
        Object written = Files.getAttribute(note, "fileKey");

        write("src/b/Unused.java", "not even Java");
        assertEquals(first, compile(app));
        assertEquals(written, Files.getAttribute(note, "fileKey"));

        write("src/b/Part.java", "package b; public class Part { int more; }");
        assertNotEquals(first.classes(), compile(app).classes());
        assertEquals("a.App", first.mainClass());
        assertTrue(Files.exists(first.classes().resolve("b/Part.class")));
    }

    @Test
    void aFileNeedNotLieInItsPackagesFolderNorBearItsClasssName() throws IOException {
        assertEquals(
                "x.y.Z",
                compile(write("script", "#!troupe run\npackage x.y; public class Z { static void main() {} }"))
                        .mainClass());
    }

    @Test
    void concurrentFirstRunsShareOneFolder() throws Exception {
        Path app = write("App.java", "void main() {}");
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            Future<CompiledApps.Entry> other = threads.submit(() -> compile(app));

            assertEquals(compile(app), other.get());
        }
    }

    @Test
    void whatHasLongBeenUnusedIsDropped() throws IOException {
        Path old = compile(write("Old.java", "void main() {}")).classes();
        Files.setLastModifiedTime(old, FileTime.fromMillis(0));

        assertTrue(Files.exists(compile(write("New.java", "void main() {}")).classes()));
        assertFalse(Files.exists(old));
    }
}
