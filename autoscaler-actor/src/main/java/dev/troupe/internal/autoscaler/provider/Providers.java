package dev.troupe.internal.autoscaler.provider;

import dev.troupe.TroupeException;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.home.Home;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The providers on the class path, and in the jars in {@code TROUPE_HOME/providers}. */
public final class Providers {
    /** Made at first use, and kept for the life of the JVM like the class path that it extends. */
    private static @Nullable ClassLoader loader;

    private Providers() {}

    public static Set<String> types() {
        return factories().keySet();
    }

    /** Opens the provider that a configuration names. This may block, as the provider may ask its service. */
    public static NodeProvider open(ClusterConfig config, Path stateDirectory) throws IOException {
        NodeProvider.Factory factory = factories().get(config.providerType());
        if (factory == null) {
            throw new IOException("there is no provider " + config.providerType() + "; put its jar in " + folder());
        }
        return factory.open(ProviderContext.of(config.name(), stateDirectory).withSettings(config.providerSettings()));
    }

    /** Returns the provider's folder for a cluster with one head, given the head's state directory. */
    public static Path stateIn(Path headStateDirectory) {
        return headStateDirectory.resolve("provider");
    }

    private static Map<String, NodeProvider.Factory> factories() {
        Map<String, NodeProvider.Factory> factories = new TreeMap<>();
        try {
            ServiceLoader.load(NodeProvider.Factory.class, loader())
                    .forEach(factory -> factories.putIfAbsent(factory.type().toLowerCase(Locale.ROOT), factory));
        } catch (IOException | ServiceConfigurationError | LinkageError e) {
            throw new TroupeException("cannot load a provider; check the jars in " + folder() + ": " + e, e);
        }
        return factories;
    }

    private static Path folder() {
        return Home.directory().resolve("providers");
    }

    private static synchronized ClassLoader loader() throws IOException {
        if (loader == null) {
            List<URL> jars = new ArrayList<>();
            if (Files.isDirectory(folder())) {
                try (DirectoryStream<Path> files = Files.newDirectoryStream(folder(), "*.jar")) {
                    for (Path jar : files) {
                        jars.add(jar.toUri().toURL());
                    }
                }
            }
            jars.sort(Comparator.comparing(URL::toString));
            loader = new URLClassLoader(jars.toArray(URL[]::new), Providers.class.getClassLoader());
        }
        return loader;
    }
}
