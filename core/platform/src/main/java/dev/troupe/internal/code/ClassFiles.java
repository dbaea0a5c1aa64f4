package dev.troupe.internal.code;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.invoke.MethodType;
import java.lang.reflect.Field;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Looks at loaded classes and their files, without initializing any. */
public final class ClassFiles {
    private static final String SUFFIX = ".class";

    private ClassFiles() {}

    public static Optional<byte[]> bytesOf(Class<?> type) {
        try (InputStream file = type.getResourceAsStream("/" + type.getName().replace('.', '/') + SUFFIX)) {
            return file == null ? Optional.empty() : Optional.of(file.readAllBytes());
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read the class " + type.getName(), e);
        }
    }

    /** Returns the jar or the folder that a class came from. */
    public static Optional<Path> homeOf(Class<?> type) {
        CodeSource source = type.getProtectionDomain().getCodeSource();
        URL location = source == null ? null : source.getLocation();
        try {
            return location == null || !location.getProtocol().equals("file")
                    ? Optional.empty()
                    : Optional.of(Path.of(location.toURI()));
        } catch (URISyntaxException | IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    /** Passes on the files of the classes that have the same home as this one, by their internal names. */
    public static void forEachBeside(Class<?> type, Predicate<String> wanted, BiConsumer<String, byte[]> action) {
        Path home = homeOf(type)
                .filter(path -> Files.isDirectory(path) || path.toString().endsWith(".jar"))
                .filter(Files::exists)
                .orElse(null);
        if (home == null) {
            return;
        }
        try (FileSystem jar = Files.isDirectory(home) ? null : FileSystems.newFileSystem(home)) {
            walk(jar == null ? home : jar.getPath("/"), "", wanted, action);
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read the classes in " + home, e);
        }
    }

    /** A class path may name a home folder, so only what could be a package is entered. */
    private static void walk(Path folder, String prefix, Predicate<String> wanted, BiConsumer<String, byte[]> action)
            throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            for (Path entry : entries.toList()) {
                String name = entry.getFileName().toString();
                if (name.endsWith(SUFFIX)) {
                    String type = prefix + name.substring(0, name.length() - SUFFIX.length());
                    if (wanted.test(type) && Files.isReadable(entry)) {
                        action.accept(type, Files.readAllBytes(entry));
                    }
                } else if (name.chars().allMatch(Character::isJavaIdentifierPart)
                        && Files.isDirectory(entry)
                        && Files.isReadable(entry)
                        && !Files.isSymbolicLink(entry)) {
                    walk(entry, prefix + name + "/", wanted, action);
                }
            }
        }
    }

    public static boolean isInitialized(Class<?> type) {
        try {
            return !(boolean) Initialization.IS_DUE.invokeExact(type);
        } catch (Throwable e) {
            throw new IllegalStateException(e);
        }
    }

    /** Sets a static field even if it is final. Code that has been compiled since it was initialized may keep the old value. */
    public static void overwrite(Field field, @Nullable Object value) throws ReflectiveOperationException {
        MethodHandle setter = SystemLoader.trustedLookup()
                .findStaticSetter(field.getDeclaringClass(), field.getName(), field.getType());
        try {
            setter.invoke(value);
        } catch (Throwable e) {
            throw new ReflectiveOperationException(e);
        }
    }

    /** The JDK has no public way to ask. */
    private static final class Initialization {
        static final MethodHandle IS_DUE = find();

        private static MethodHandle find() {
            try {
                Lookup jdk = SystemLoader.trustedLookup();
                Class<?> unsafe = Class.forName("jdk.internal.misc.Unsafe");
                return jdk.bind(
                        jdk.findStatic(unsafe, "getUnsafe", MethodType.methodType(unsafe))
                                .invoke(),
                        "shouldBeInitialized",
                        MethodType.methodType(boolean.class, Class.class));
            } catch (Throwable e) {
                throw new IllegalStateException("this release of Troupe does not know JDK " + Runtime.version(), e);
            }
        }
    }
}
