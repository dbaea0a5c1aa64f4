package dev.troupe.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.Resources;
import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.wire.Profile;
import dev.troupe.internal.worker.WorkerMain;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The cluster builder: picks the cluster, gathers the class path, and starts a driver. */
record Opener(
        Path home,
        @Nullable String addresses,
        @Nullable Resources offered,
        @Nullable List<Path> entries,
        Profile profile)
        implements ClusterBuilder {
    @Override
    public ClusterBuilder address(String named) {
        return new Opener(home, requireNonNull(named, "addresses"), offered, entries, profile);
    }

    @Override
    public ClusterBuilder resources(Resources resources) {
        return new Opener(home, addresses, requireNonNull(resources, "resources"), entries, profile);
    }

    @Override
    public ClusterBuilder classPath(List<Path> paths) {
        for (Path path : paths) {
            if (!Files.exists(path)) {
                throw new IllegalArgumentException("the class path entry " + path + " does not exist");
            }
        }
        return new Opener(home, addresses, offered, List.copyOf(paths), profile);
    }

    @Override
    public ClusterBuilder jvmOptions(String... options) {
        return new Opener(home, addresses, offered, entries, profile.withJvmOptions(List.of(options)));
    }

    @Override
    public Cluster open() {
        if (WorkerMain.cluster() != null) {
            throw new IllegalStateException("a task or an actor cannot open a cluster; it uses Cluster.current()");
        }
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
        List<Path> classPath = entries == null ? ClassPaths.of(loader) : entries;
        String named = addresses == null ? Addresses.configured().orElse(Addresses.LOCAL) : addresses;
        if (named.strip().equals(Addresses.LOCAL)) {
            return Driver.start(
                    loader, profile, new EmbeddedTether(classPath, offered == null ? configuredResources() : offered));
        }
        return Driver.start(loader, profile, new RoamingTether(home, classPath, Addresses.parse(named)));
    }

    private static @Nullable Resources configuredResources() {
        String cpus = System.getProperty("troupe.cpus");
        return cpus == null ? null : Resources.cpus(Double.parseDouble(cpus));
    }
}
