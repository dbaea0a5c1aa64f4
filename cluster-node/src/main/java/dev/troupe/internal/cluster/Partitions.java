package dev.troupe.internal.cluster;

import dev.troupe.TroupeException;
import dev.troupe.internal.grpc.HostPort;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.pekko.actor.ExtendedActorSystem;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.DispatcherSelector;
import org.apache.pekko.remote.RemoteActorRefProvider;
import org.apache.pekko.remote.transport.ThrottlerTransportAdapter;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * For tests: cuts this member off from those that a file lists, one {@code HOST:PORT} a line. When the cuts are in force,
 * the same text is in a file of the same name with {@code .applied} added.
 */
@SuppressWarnings("deprecation") // Artery takes its test commands in the classes of classic remoting.
final class Partitions {
    static final String SETTING = "troupe.cluster.partition-file";

    private static final Logger LOG = LoggerFactory.getLogger(Partitions.class);
    private static final Duration POLL = Duration.ofMillis(50);

    private final ActorSystem<?> system;
    private volatile Set<HostPort> cut = Set.of();
    private @Nullable String seen;

    Partitions(ActorSystem<?> system) {
        this.system = system;
    }

    void start() {
        String file = system.settings().config().getString(SETTING);
        if (!file.isEmpty()) {
            system.scheduler()
                    .scheduleWithFixedDelay(
                            Duration.ZERO,
                            POLL,
                            () -> poll(Path.of(file)),
                            system.dispatchers().lookup(DispatcherSelector.blocking()));
        }
    }

    boolean cutOff(HostPort member) {
        return cut.contains(member);
    }

    private void poll(Path file) {
        try {
            String text = Files.exists(file) ? Files.readString(file) : "";
            if (!text.equals(seen)) {
                seen = text;
                Set<HostPort> wanted = text.lines()
                        .filter(line -> !line.isBlank())
                        .map(HostPort::parse)
                        .collect(Collectors.toSet());
                cut.stream()
                        .filter(member -> !wanted.contains(member))
                        .forEach(member -> set(member, ThrottlerTransportAdapter.unthrottledThrottleMode()));
                wanted.forEach(member -> set(member, ThrottlerTransportAdapter.blackholeThrottleMode()));
                cut = wanted;
                Files.writeString(Path.of(file + ".applied"), text);
            }
        } catch (IOException | TroupeException e) {
            LOG.warn("The partition file {} was not applied: {}", file, e.toString());
        }
    }

    private void set(HostPort member, ThrottlerTransportAdapter.ThrottleMode mode) {
        var provider = (RemoteActorRefProvider) ((ExtendedActorSystem) system.classicSystem()).provider();
        provider.transport()
                .managementCommand(new ThrottlerTransportAdapter.SetThrottle(
                        Membership.arteryAt(member), ThrottlerTransportAdapter.bothDirection(), mode));
    }
}
