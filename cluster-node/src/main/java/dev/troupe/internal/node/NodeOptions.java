package dev.troupe.internal.node;

import dev.troupe.Resources;
import dev.troupe.internal.cluster.MemberSettings;
import dev.troupe.internal.home.Home;
import dev.troupe.internal.store.StoreSettings;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.NodeId;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a node offers, and where it is.
 *
 * @param storeBytes the size of its shared memory; null for the default
 * @param spillQuotaBytes how much it may spill to disk; null for the default
 */
public record NodeOptions(
        MemberSettings member,
        String name,
        Resources resources,
        Map<String, String> labels,
        @Nullable Long storeBytes,
        @Nullable Long spillQuotaBytes) {
    /** Returns what the node offers: its resources, and unless they name some, the memory that its store leaves. */
    Resources offered() {
        return resources.names().contains(Amounts.MEMORY)
                ? resources
                : resources.with(Amounts.MEMORY, (double) Math.max(0, Machine.memoryBytes() - storeCapacity()));
    }

    private long storeCapacity() {
        return storeBytes != null ? storeBytes : Machine.memoryBytes() * 3 / 10;
    }

    /** Reads a size such as {@code 512m} or {@code 2GiB}, in powers of 1024. */
    public static long parseBytes(String size) {
        var parts = java.util.regex.Pattern.compile("(\\d+(?:\\.\\d+)?) ?(?:([kmgt])i?)?b?")
                .matcher(size.strip().toLowerCase(Locale.ROOT));
        if (!parts.matches()) {
            throw new IllegalArgumentException("'" + size + "' is not a size; write it like 512m or 2g");
        }
        int power = parts.group(2) == null ? 0 : 1 + "kmgt".indexOf(parts.group(2));
        return (long) (Double.parseDouble(parts.group(1)) * (1L << (10 * power)));
    }

    StoreSettings storeSettings(NodeId self, Path scratch) throws IOException {
        long quota = spillQuotaBytes != null
                ? spillQuotaBytes
                : Files.getFileStore(scratch).getUsableSpace() * 9 / 10;
        InetSocketAddress bind = member.embedded()
                ? null
                : new InetSocketAddress(member.host(), member.port() + RunningNode.OBJECT_PORT_OFFSET);
        return new StoreSettings(
                self,
                scratch,
                storeCapacity(),
                quota,
                bind,
                Home.directory().resolve("code"),
                Duration.ofSeconds(Long.getLong("troupe.store-wait-seconds", 10)));
    }
}
