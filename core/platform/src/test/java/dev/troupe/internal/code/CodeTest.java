package dev.troupe.internal.code;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.esotericsoftware.kryo.kryo5.Kryo;
import dev.troupe.Cluster;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.spi.Implementation;
import dev.troupe.internal.wire.Code;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CodeTest {
    @TempDir
    Path folder;

    private Path classes(String name, String content) throws IOException {
        Files.createDirectories(folder.resolve(name + "/sub"));
        Files.writeString(folder.resolve(name + "/sub/data.txt"), content);
        return folder.resolve(name);
    }

    @Test
    void aUserLoaderSharesTheJdkAndTheApiAndNothingElse() throws Exception {
        try (UserLoader loader = UserLoader.of(List.of())) {
            for (Class<?> shared :
                    List.of(Cluster.class, Implementation.class, java.sql.Date.class, com.sun.source.tree.Tree.class)) {
                assertSame(shared, loader.loadClass(shared.getName()));
            }
            for (Class<?> hidden : List.of(Kryo.class, UserLoader.class)) {
                assertThrows(ClassNotFoundException.class, () -> loader.loadClass(hidden.getName()));
            }
        }
    }

    @Test
    void aLoaderBeneathAnotherSeesItsParentsEntriesFirst() throws IOException {
        Path actor = classes("an actor", "actor");
        Path caller = classes("caller", "caller");
        try (UserLoader parent = UserLoader.of(List.of(actor, folder.resolve("missing")));
                UserLoader child = parent.beneath(List.of(caller, actor));
                InputStream data = child.getResourceAsStream("sub/data.txt")) {
            assertEquals(List.of(actor, caller), ClassPaths.of(child));
            assertEquals("actor", new String(data.readAllBytes(), UTF_8));
        }
    }

    @Test
    void aManifestsClassPathIsFollowed() throws IOException {
        Path listed = classes("my classes", "a").toRealPath();
        Path jar = folder.toRealPath().resolve("booter.jar");
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().put(Attributes.Name.MANIFEST_VERSION, "1.0");
        manifest.getMainAttributes().put(Attributes.Name.CLASS_PATH, "my%20classes/ booter.jar missing.jar");
        new JarOutputStream(Files.newOutputStream(jar), manifest).close();

        try (UserLoader loader = UserLoader.of(List.of(jar))) {
            assertEquals(List.of(jar, listed), ClassPaths.of(loader));
        }
    }

    @Test
    void theSystemLoadersEntriesLoadTheSameClasses() throws Exception {
        try (UserLoader loader = UserLoader.of(ClassPaths.of(getClass().getClassLoader()))) {
            assertSame(loader, loader.loadClass(getClass().getName()).getClassLoader());
            assertSame(loader, loader.loadClass(Kryo.class.getName()).getClassLoader());
        }
    }

    @Test
    void aFoldersHashDependsOnItsContentAloneAndItsJarIsRemoved() throws IOException {
        Path first = classes("first", "same");
        Path second = classes("second", "same");
        Files.setLastModifiedTime(second.resolve("sub/data.txt"), FileTime.fromMillis(0));
        Path jar;

        try (PackedCode one = PackedCode.of(List.of(first));
                PackedCode two = PackedCode.of(List.of(second));
                PackedCode other = PackedCode.of(List.of(classes("other", "different")))) {
            jar = one.file(((Code.Shipped) one.code().entries().getFirst()).hash());
            assertEquals(one.code(), two.code());
            assertNotEquals(one.code(), other.code());
            try (PackedCode asJar = PackedCode.of(List.of(jar));
                    JarFile file = new JarFile(jar.toFile())) {
                assertEquals(one.code(), asJar.code());
                assertEquals(4, file.getEntry("sub/data.txt").getSize());
            }
        }

        assertFalse(Files.exists(jar.getParent()));
    }

    @Test
    void aHugeFolderIsRefusedByName() throws IOException {
        try (java.io.RandomAccessFile sparse =
                new java.io.RandomAccessFile(folder.resolve("film").toFile(), "rw")) {
            sparse.setLength(FolderJar.MAX_BYTES + 1);
        }

        Exception failure = assertThrows(IllegalArgumentException.class, () -> PackedCode.of(List.of(folder)));

        assertTrue(failure.getMessage().contains(folder + " is too large"), failure.getMessage());
    }

    @Test
    void credentialsOnTheClassPathAreNotShipped(@TempDir Path classes) throws IOException {
        Files.writeString(classes.resolve("resource"), "text");
        try (PackedCode without = PackedCode.of(List.of(classes))) {
            Path file = classes.resolve("exported");
            CredentialsFile.write(file, CredentialsFile.fresh());
            try (PackedCode with = PackedCode.of(List.of(classes, file))) {
                assertEquals(without.code(), with.code());
            }
        }
    }
}
