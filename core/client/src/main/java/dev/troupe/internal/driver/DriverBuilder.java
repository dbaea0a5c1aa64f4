package dev.troupe.internal.driver;

import static java.util.Objects.requireNonNull;

import dev.troupe.Cluster;
import dev.troupe.ClusterBuilder;
import dev.troupe.Resources;
import dev.troupe.internal.code.ClassPaths;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.connect.ClientIdentity;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import dev.troupe.internal.durable.DurableSettings;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.worker.WorkerMain;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

record DriverBuilder(
        Path home,
        @Nullable Credentials shown,
        @Nullable String addresses,
        @Nullable Resources offered,
        @Nullable List<Path> entries,
        JvmProfile profile,
        @Nullable DurableSettings durable)
        implements ClusterBuilder {
    @Override
    public ClusterBuilder address(String named) {
        return new DriverBuilder(home, shown, requireNonNull(named, "addresses"), offered, entries, profile, durable);
    }

    @Override
    public ClusterBuilder resources(Resources resources) {
        return new DriverBuilder(
                home, shown, addresses, requireNonNull(resources, "resources"), entries, profile, durable);
    }

    @Override
    public ClusterBuilder classPath(List<Path> paths) {
        for (Path path : paths) {
            if (!Files.exists(path)) {
                throw new IllegalArgumentException("the class path entry " + path + " does not exist");
            }
        }
        return new DriverBuilder(home, shown, addresses, offered, List.copyOf(paths), profile, durable);
    }

    @Override
    public ClusterBuilder credentials(Path file) {
        return new DriverBuilder(home, CredentialsFile.read(file), addresses, offered, entries, profile, durable);
    }

    @Override
    public ClusterBuilder jvmOptions(String... options) {
        return new DriverBuilder(
                home, shown, addresses, offered, entries, profile.withJvmOptions(List.of(options)), durable);
    }

    @Override
    public ClusterBuilder reconnecting() {
        return Reconnecting.builder(this);
    }

    @Override
    public Cluster open() {
        if (WorkerMain.cluster() != null) {
            throw new IllegalStateException("a task or an actor cannot open a cluster; it uses Cluster.current()");
        }
        return durable != null ? open(durable) : DurableSettings.withNext(this::open);
    }

    private Cluster open(@Nullable DurableSettings settings) {
        ClassLoader loader = Objects.requireNonNullElse(
                Thread.currentThread().getContextClassLoader(), ClassLoader.getSystemClassLoader());
        List<Path> classPath = entries == null ? ClassPaths.of(loader) : entries;
        String named = addresses == null ? Addresses.configured().orElse(Addresses.LOCAL) : addresses;
        if (named.strip().equals(Addresses.LOCAL)) {
            return Driver.start(
                    loader,
                    classPath,
                    profile,
                    new EmbeddedConnector(classPath, offered == null ? configuredResources() : offered),
                    settings);
        }
        List<Addresses.HostPort> nodes = Addresses.parse(named);
        ClientIdentity caller = shown == null ? ClientIdentity.at(home) : new ClientIdentity(home, shown);
        return Driver.start(loader, classPath, profile, new FailoverConnector(caller, classPath, nodes), settings);
    }

    private static @Nullable Resources configuredResources() {
        String cpus = System.getProperty("troupe.cpus");
        return cpus == null ? null : Resources.cpus(Double.parseDouble(cpus));
    }
}
