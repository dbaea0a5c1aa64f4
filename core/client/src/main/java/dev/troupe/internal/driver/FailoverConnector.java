package dev.troupe.internal.driver;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.code.PackedCode;
import dev.troupe.internal.connect.Addresses;
import dev.troupe.internal.connect.ClientIdentity;
import dev.troupe.internal.connect.HeadTimeout;
import dev.troupe.internal.connect.NodeConnection;
import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.wire.Code;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Keeps a driver attached to a running cluster: when its node dies or falls silent, it moves to another. */
final class FailoverConnector implements NodeConnector {
    private static final Duration PING_EVERY = Duration.ofMillis(500);
    private static final int PINGS_MISSED_TO_MOVE = 8;
    private static final Duration ONE_TRY = Duration.ofSeconds(4);

    private final ClientIdentity caller;
    private final PackedCode packed;
    private final List<Addresses.HostPort> given;

    /** How long a driver waits for a head. The time for which its node has waited for one counts too. */
    private final Duration patience = HeadTimeout.withoutHead();

    private final Semaphore linkLost = new Semaphore(0);
    private @Nullable Thread reconnectThread;

    private record Hold(Addresses.HostPort address, DriverLink driverLink) {}

    FailoverConnector(ClientIdentity caller, List<Path> classPath, List<Addresses.HostPort> given) {
        this.caller = caller;
        this.given = given;
        packed = PackedCode.of(classPath);
    }

    @Override
    public Code code() {
        return packed.code();
    }

    @Override
    public boolean isMovable() {
        return true;
    }

    @Override
    public Credentials credentials() {
        return caller.credentials();
    }

    @Override
    public void attach(Driver driver) {
        Hold first = NodeConnection.first(
                caller, given, (address, connection, timeout) -> hold(driver, address, connection, timeout));
        reconnectThread = Thread.ofPlatform().name("troupe-connector").daemon().start(() -> keep(first));
    }

    private Hold hold(Driver driver, Addresses.HostPort address, NodeConnection connection, Duration timeout)
            throws IOException, InterruptedException {
        DriverLink driverLink = new DriverLink(driver, connection, packed);
        driverLink.open(timeout);
        return new Hold(address, driverLink);
    }

    private void keep(Hold first) {
        Driver driver = first.driverLink.driver;
        Hold hold = first;
        long hadHeadNanos = System.nanoTime();
        try {
            while (true) {
                var _ = linkLost.tryAcquire(PING_EVERY.toMillis(), TimeUnit.MILLISECONDS);
                boolean open = hold.driverLink.isOpen();
                // Counting pings, not time, keeps a pause of this JVM from being held against the node.
                if (open && hold.driverLink.ping() < PINGS_MISSED_TO_MOVE) {
                    hadHeadNanos = hold.driverLink.hasHead() ? System.nanoTime() : hadHeadNanos;
                    if (!hold.driverLink.isDismissed()) {
                        continue;
                    }
                }
                Hold next = move(driver, hold, open);
                Duration waited = Duration.ofNanos(System.nanoTime() - hadHeadNanos);
                if (next != null) {
                    hold = next;
                } else if (waited.compareTo(patience) > 0) {
                    driver.end("the cluster is lost: its node at " + hold.address
                            + " went away, no other answers, and there has been no head for " + waited.toSeconds()
                            + " s");
                    return;
                }
            }
        } catch (InterruptedException e) {
            // The driver has closed.
        }
    }

    private @Nullable Hold move(Driver driver, Hold from, boolean stillOpen) throws InterruptedException {
        Set<Addresses.HostPort> candidates = new LinkedHashSet<>();
        driver.knownAddresses().forEach(address -> candidates.addAll(Addresses.parse(address)));
        candidates.addAll(given);
        candidates.remove(from.address);
        if (!stillOpen) {
            candidates.add(from.address);
        }
        boolean replaced = false;
        for (Addresses.HostPort address : candidates) {
            try {
                return hold(driver, address, NodeConnection.open(caller, address, ONE_TRY), ONE_TRY);
            } catch (DriverLink.OtherClusterException e) {
                replaced |= given.contains(address);
            } catch (IOException | ClusterUnavailableException e) {
                // It is down too.
            }
        }
        if (replaced && !stillOpen) {
            driver.end("the cluster is lost: another has been started at its address");
            throw new InterruptedException();
        }
        return null;
    }

    @Override
    public void lost(DriverLink driverLink, String reason) {
        linkLost.release();
    }

    @Override
    public void close() {
        if (reconnectThread != null) {
            Driver.stop(reconnectThread);
        }
        packed.close();
    }
}
