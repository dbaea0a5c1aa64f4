package dev.troupe.internal.cluster;

import dev.troupe.TroupeException;
import dev.troupe.internal.grpc.HostPort;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.pekko.actor.typed.ActorSystem;
import org.apache.pekko.actor.typed.Extension;
import org.apache.pekko.actor.typed.ExtensionId;
import org.apache.pekko.actor.typed.javadsl.Adapter;
import org.apache.pekko.cluster.Cluster;
import org.apache.pekko.discovery.ServiceDiscovery.ResolvedTarget;
import org.apache.pekko.management.cluster.bootstrap.ClusterBootstrap;
import org.apache.pekko.management.cluster.bootstrap.ClusterBootstrapSettings;
import org.apache.pekko.management.cluster.bootstrap.JoinDecider;
import org.apache.pekko.management.cluster.bootstrap.JoinDecision;
import org.apache.pekko.management.cluster.bootstrap.JoinOtherSeedNodes;
import org.apache.pekko.management.cluster.bootstrap.KeepProbing;
import org.apache.pekko.management.cluster.bootstrap.SeedNodesInformation;
import scala.concurrent.Future;

/**
 * The heads that Cluster Bootstrap has found. They only serve as seeds: Bootstrap knows nothing of the journal,
 * so {@link Admission} still decides whether to join or found.
 */
final class BootstrapContacts implements Extension {
    private static final ExtensionId<BootstrapContacts> ID = new ExtensionId<>() {
        @Override
        public BootstrapContacts createExtension(ActorSystem<?> system) {
            return new BootstrapContacts();
        }
    };

    private volatile List<HostPort> seeds = List.of();
    private volatile boolean needed = true;

    private BootstrapContacts() {}

    /** Runs Cluster Bootstrap until this node has been admitted. Management's routes must have been made. */
    static BootstrapContacts discover(ActorSystem<?> system, CompletableFuture<?> admitted) {
        BootstrapContacts contacts = ID.apply(system);
        var _ = admitted.thenRun(() -> contacts.needed = false);
        try {
            ClusterBootstrap.get(system).start();
        } catch (RuntimeException e) {
            throw new TroupeException("--bootstrap cannot start its discovery: " + e.getMessage(), e);
        }
        return contacts;
    }

    /** Returns the heads in an order that all agree on. */
    List<HostPort> seeds() {
        return seeds;
    }

    private static HostPort firstPortOf(ResolvedTarget target, int usualHttpPort) {
        return new HostPort(
                target.getAddress().map(InetAddress::getHostAddress).orElse(target.host()),
                target.getPort().map(port -> (Integer) port).orElse(usualHttpPort) - HostPort.HTTP);
    }

    /** Named in {@code reference.conf}. */
    public static final class Decider implements JoinDecider {
        private final org.apache.pekko.actor.ActorSystem system;
        private final int usualHttpPort;

        public Decider(org.apache.pekko.actor.ActorSystem system, ClusterBootstrapSettings settings) {
            this.system = system;
            usualHttpPort = system.settings().config().getInt("pekko.management.http.port");
        }

        @Override
        public Future<JoinDecision> decide(SeedNodesInformation information) {
            BootstrapContacts contacts = ID.apply(Adapter.toTyped(system));
            contacts.seeds = information.getContactPoints().stream()
                    .map(target -> firstPortOf(target, usualHttpPort))
                    .distinct()
                    .sorted(Comparator.comparing(HostPort::toString))
                    .toList();
            // Bootstrap leaves this node out of the seeds, and so ends without joining anything.
            JoinDecision end = new JoinOtherSeedNodes(Set.of(Cluster.get(system).selfAddress()));
            return (contacts.needed ? KeepProbing.getInstance() : end).asCompletedFuture();
        }
    }
}
