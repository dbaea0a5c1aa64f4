package dev.troupe.internal.store;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.wire.NodeId;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a node's store is set up.
 *
 * @param scratch a private folder for spill files, which the node creates and deletes
 * @param keepFreeBytes how much of the disk spill files must leave free, even within the quota
 * @param bind where to listen for other nodes; null if there are none
 * @param codeCache the folder of jars, shared by the nodes of one user on a machine
 * @param fullWait how long a writer waits for room
 */
public record StoreSettings(
        NodeId self,
        Path scratch,
        long capacityBytes,
        long spillQuotaBytes,
        long keepFreeBytes,
        @Nullable InetSocketAddress bind,
        Credentials credentials,
        Path codeCache,
        Duration fullWait) {
    public StoreSettings {
        if (capacityBytes <= 0) {
            throw new IllegalArgumentException(
                    "the object store's memory must be positive, but is " + capacityBytes + " bytes");
        }
        if (spillQuotaBytes < 0) {
            throw new IllegalArgumentException(
                    "the spill quota must not be negative, but is " + spillQuotaBytes + " bytes");
        }
        if (fullWait.isNegative() || fullWait.compareTo(Duration.ofDays(1)) > 0) {
            throw new IllegalArgumentException(
                    "the wait for room in the object store must be from zero to a day, but is " + fullWait);
        }
    }
}
