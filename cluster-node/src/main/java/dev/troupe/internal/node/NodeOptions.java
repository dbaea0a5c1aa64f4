package dev.troupe.internal.node;

import static java.util.Objects.requireNonNull;

import dev.troupe.Resources;
import dev.troupe.internal.autoscaler.config.ClusterConfig;
import dev.troupe.internal.autoscaler.provider.Providers;
import dev.troupe.internal.cluster.MemberSettings;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.store.StoreSettings;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.provider.NodeProvider;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a node offers, and where it is.
 *
 * @param storeBytes the size of its shared memory; null for the default
 * @param spillQuotaBytes how much it may spill to disk; null for the default
 * @param config what a head's autoscaler goes by; null if it has none
 * @param launchId the autoscaler's id for this node's instance; null if it was started by hand
 * @param storage where a head was told to keep durable jobs; null for the default
 */
public record NodeOptions(
        MemberSettings member,
        String name,
        Resources resources,
        Map<String, String> labels,
        @Nullable Long storeBytes,
        @Nullable Long spillQuotaBytes,
        @Nullable ClusterConfig config,
        @Nullable String launchId,
        @Nullable StorageLocation storage) {
    /** Returns where a head's cluster keeps durable jobs. Several heads have no place unless one is given. */
    public Optional<StorageLocation> effectiveStorage() {
        if (storage != null) {
            return Optional.of(storage);
        }
        return Optional.ofNullable(member.stateDirectory())
                .filter(_ -> member.head() && member.heads() == 1)
                .map(state -> new StorageLocation.Directory(state.resolve("storage")));
    }

    /** Returns what the node offers: its resources, and unless they name some, the memory that its store leaves. */
    Resources offered() {
        return resources.names().contains(Amounts.MEMORY)
                ? resources
                : resources.with(Amounts.MEMORY, (double) Math.max(0, Machine.memoryBytes() - storeCapacity()));
    }

    private long storeCapacity() {
        return storeBytes != null ? storeBytes : Machine.memoryBytes() * 3 / 10;
    }

    /** Opens the provider of a head that has a config. This may block, as the provider may ask its service. */
    public NodeProvider openProvider(ClusterConfig cluster) throws IOException {
        // Heads on one machine must share the folder, to find the local nodes that another has launched.
        Path owner = member.heads() == 1
                ? requireNonNull(member.stateDirectory())
                : Home.directory().resolve("clusters").resolve(cluster.name());
        return Providers.open(cluster, Providers.stateIn(owner));
    }

    StoreSettings storeSettings(NodeId self, NodeFolders folders, Credentials credentials) throws IOException {
        Path scratch = folders.spill(spillQuotaBytes != null);
        SpillQuota quota = spillQuotaBytes != null ? new SpillQuota(spillQuotaBytes, 0) : SpillQuota.byDefault(scratch);
        InetSocketAddress bind = member.embedded()
                ? null
                : new InetSocketAddress(member.host(), member.port() + RunningNode.OBJECT_PORT_OFFSET);
        return new StoreSettings(
                self,
                scratch,
                storeCapacity(),
                quota.bytes(),
                quota.keepFreeBytes(),
                bind,
                credentials,
                Home.directory().resolve("code"),
                Duration.ofSeconds(Long.getLong("troupe.store-wait-seconds", 10)));
    }
}
