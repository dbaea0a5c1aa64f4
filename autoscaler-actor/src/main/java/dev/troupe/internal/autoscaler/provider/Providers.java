package dev.troupe.internal.autoscaler.provider;

import static java.util.Objects.requireNonNull;

import dev.troupe.TroupeException;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.document.SettingsCheck;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.provisioner.ProvisionerCalls;
import dev.troupe.internal.storage.BucketClients;
import dev.troupe.provider.Launch;
import dev.troupe.provider.NodeProvider;
import dev.troupe.provider.ProviderContext;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The providers on the class path, in the jars in {@code TROUPE_HOME/providers}, and bundled with the command. A bundled
 * one has a folder of jars, {@code providers/TYPE} beside the command's {@code lib}, which is loaded only to open it.
 */
public final class Providers {
    /** By folder. Each is made at first use, and kept for the life of the JVM like the class path that it extends. */
    private static final Map<Path, ClassLoader> LOADERS = new HashMap<>();

    private Providers() {}

    public static Set<String> types() {
        Set<String> types = new TreeSet<>(factories(folder()).keySet());
        types.addAll(bundled().keySet());
        return types;
    }

    /** Opens the provider that a configuration names. This may block, as the provider may ask its service. */
    public static NodeProvider open(ClusterConfig config, Path stateDirectory) throws IOException {
        NodeProvider provider = factoryOf(config.providerType())
                .open(ProviderContext.of(config.name(), stateDirectory).withSettings(config.providerSettings()));
        if (provider instanceof BatchProvider batch) {
            config.nodeTypes().values().forEach(batch::check);
        }
        return provider;
    }

    /** Opens the provider in the provisioner, which is where the configuration tells the heads to go. */
    public static NodeProvider openInProvisioner(ClusterConfig config, Path stateDirectory) throws IOException {
        Map<String, Object> settings = new LinkedHashMap<>(config.providerSettings());
        settings.remove(ProvisionerCalls.SETTING);
        return factoryOf(config.providerType())
                .open(ProviderContext.of(config.name(), stateDirectory).withSettings(settings));
    }

    /** Checks what the provider can check of a configuration while it contacts nothing. */
    public static void check(ClusterConfig config) throws IOException {
        catalogOf(config).ifPresent(catalog -> catalog.check(config));
        if (factoryOf(config.providerType()) instanceof SettingsCheck settings) {
            config.nodeTypes().values().stream()
                    .filter(type -> type.maxWorkers() > 0)
                    .forEach(type -> settings.check(
                            config.providerSettings(),
                            Launch.of("check", type.name(), type.resources(), List.of())
                                    .withNodeConfig(type.nodeConfig())));
        }
    }

    /** Returns a configuration with what its provider looks up. This may block, as the provider may ask its service. */
    public static ClusterConfig complete(ClusterConfig config) throws IOException {
        Optional<CloudProvider.Catalog> catalog = catalogOf(config);
        return catalog.isPresent() ? catalog.get().complete(config) : config;
    }

    public static boolean rentsHead(ClusterConfig config) throws IOException {
        return catalogOf(config).filter(catalog -> catalog.rentsHead(config)).isPresent();
    }

    private static Optional<CloudProvider.Catalog> catalogOf(ClusterConfig config) throws IOException {
        return factoryOf(config.providerType()) instanceof CloudProvider.Catalog catalog
                ? Optional.of(catalog)
                : Optional.empty();
    }

    private static NodeProvider.Factory factoryOf(String type) throws IOException {
        NodeProvider.Factory factory = factories(folder()).get(type);
        Path bundle = bundled().get(type);
        if (factory == null && bundle != null) {
            factory = factories(bundle).get(type);
        }
        if (factory == null) {
            throw new IOException("there is no provider " + type + "; put its jar in " + folder());
        }
        return factory;
    }

    /** Returns the provider's folder for a cluster with one head, given the head's state directory. */
    public static Path stateIn(Path headStateDirectory) {
        return headStateDirectory.resolve("provider");
    }

    private static Map<String, NodeProvider.Factory> factories(Path folder) {
        Map<String, NodeProvider.Factory> factories = new TreeMap<>();
        try {
            ServiceLoader.load(NodeProvider.Factory.class, loader(folder))
                    .forEach(factory -> factories.putIfAbsent(factory.type().toLowerCase(Locale.ROOT), factory));
        } catch (IOException | ServiceConfigurationError | LinkageError e) {
            throw new TroupeException("cannot load a provider; check the jars in " + folder + ": " + e, e);
        }
        return factories;
    }

    private static Path folder() {
        return Home.directory().resolve("providers");
    }

    /** Returns the folders by type. There are none unless this class is from the command's {@code lib}. */
    private static Map<String, Path> bundled() {
        CodeSource source = Providers.class.getProtectionDomain().getCodeSource();
        if (source == null || !source.getLocation().toString().matches("file:.*/lib/[^/]+\\.jar")) {
            return Map.of();
        }
        try {
            Path lib = requireNonNull(Path.of(source.getLocation().toURI()).getParent());
            Map<String, Path> folders = new TreeMap<>();
            for (Path folder : entries(lib.resolveSibling("providers"), "*")) {
                if (Files.isDirectory(folder) && !folder.endsWith(BucketClients.FOLDER)) {
                    folders.put(folder.getFileName().toString(), folder);
                }
            }
            return folders;
        } catch (IOException | URISyntaxException e) {
            throw new TroupeException("cannot list the providers beside " + source.getLocation() + ": " + e, e);
        }
    }

    private static synchronized ClassLoader loader(Path folder) throws IOException {
        ClassLoader loader = LOADERS.get(folder);
        if (loader == null) {
            List<URL> jars = new ArrayList<>();
            for (Path jar : entries(folder, "*.jar")) {
                jars.add(jar.toUri().toURL());
            }
            loader = new URLClassLoader(jars.toArray(URL[]::new), Providers.class.getClassLoader());
            LOADERS.put(folder, loader);
        }
        return loader;
    }

    private static Set<Path> entries(Path folder, String glob) throws IOException {
        Set<Path> entries = new TreeSet<>();
        if (Files.isDirectory(folder)) {
            try (DirectoryStream<Path> files = Files.newDirectoryStream(folder, glob)) {
                files.forEach(entries::add);
            }
        }
        return entries;
    }
}
