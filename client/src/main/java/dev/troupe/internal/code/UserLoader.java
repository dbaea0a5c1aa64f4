package dev.troupe.internal.code;

import dev.troupe.Cluster;
import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Loads users' classes. It shares only the JDK and the API with Troupe, so their libraries' versions are their own. */
public final class UserLoader extends URLClassLoader {
    static {
        registerAsParallelCapable();
    }

    private static final ClassLoader SHARED = new ApiOnly();

    // It has no name, which would be printed in every line of a user's stack trace.
    private UserLoader(List<Path> entries, ClassLoader parent) {
        super(entries.stream().map(UserLoader::url).toArray(URL[]::new), parent);
    }

    public static UserLoader of(List<Path> entries) {
        return new UserLoader(entries, SHARED);
    }

    /** Returns a loader that prefers this one's classes to those in the given entries. Its caller closes it. */
    public UserLoader beneath(List<Path> entries) {
        return new UserLoader(entries, this);
    }

    private static URL url(Path entry) {
        try {
            return entry.toUri().toURL();
        } catch (MalformedURLException e) {
            throw new IllegalArgumentException("cannot load classes from " + entry, e);
        }
    }

    /** The platform loader finds every module of the JDK, those that the application loader defines too. */
    private static final class ApiOnly extends ClassLoader {
        private static final Set<String> PACKAGES = Set.of("dev.troupe", "dev.troupe.tune", "dev.troupe.internal.spi");

        static {
            registerAsParallelCapable();
        }

        ApiOnly() {
            super(getPlatformClassLoader());
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            String packageName = name.substring(0, Math.max(0, name.lastIndexOf('.')));
            if (PACKAGES.contains(packageName)) {
                return Class.forName(name, false, Cluster.class.getClassLoader());
            }
            throw new ClassNotFoundException(name);
        }
    }
}
