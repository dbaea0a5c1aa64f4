package dev.troupe.internal.code;

import java.io.File;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.Constructor;
import java.nio.file.Path;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Makes a job's loader the JVM's system class loader, as the program's loader is under plain {@code java}. The common
 * pool, logging, security and file systems all find classes through it.
 *
 * <p>The JDK's own way, {@code -Djava.system.class.loader}, turns off the AOT cache, and {@code --add-opens} would open
 * the JDK to users' code too. So its field is set through a lookup that {@code sun.reflect.ReflectionFactory} makes.
 */
public final class SystemLoader {
    /** The loader of Troupe and its libraries. */
    static final ClassLoader ORIGINAL = ClassLoader.getSystemClassLoader();

    private static final String CLASS_PATH = "java.class.path";
    private static final String ORIGINAL_CLASS_PATH = System.getProperty(CLASS_PATH, "");
    private static final int TRUSTED = -1;

    private SystemLoader() {}

    public static String originalClassPath() {
        return ORIGINAL_CLASS_PATH;
    }

    /** Call it before any of the user's code runs. */
    public static void replaceWith(UserLoader loader, List<Path> classPath) {
        try {
            Lookup jdk = trustedLookup();
            jdk.findStaticVarHandle(ClassLoader.class, "scl", ClassLoader.class).setVolatile((ClassLoader) loader);
            // The JDK looks for these once, and has done so if a source file was compiled here.
            jdk.findStaticVarHandle(FileSystemProvider.class, "loadingProviders", boolean.class)
                    .setVolatile(false);
            jdk.findStaticVarHandle(FileSystemProvider.class, "installedProviders", List.class)
                    .setVolatile((List<?>) null);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(
                    "this release of Troupe cannot set the system class loader of JDK " + Runtime.version(), e);
        }
        System.setProperty(
                CLASS_PATH, classPath.stream().map(Path::toString).collect(Collectors.joining(File.pathSeparator)));
    }

    public static Lookup trustedLookup() throws ReflectiveOperationException {
        Class<?> factory = Class.forName("sun.reflect.ReflectionFactory");
        Constructor<?> constructor =
                (Constructor<?>) factory.getMethod("newConstructorForSerialization", Class.class, Constructor.class)
                        .invoke(
                                factory.getMethod("getReflectionFactory").invoke(null),
                                Lookup.class,
                                Lookup.class.getDeclaredConstructor(Class.class, Class.class, int.class));
        return (Lookup) constructor.newInstance(Object.class, null, TRUSTED);
    }
}
