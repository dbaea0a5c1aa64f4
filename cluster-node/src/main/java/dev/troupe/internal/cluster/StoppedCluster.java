package dev.troupe.internal.cluster;

import dev.troupe.TroupeException;
import dev.troupe.internal.grpc.HostPort;
import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.journal.Database;
import dev.troupe.internal.journal.StateDirectory;
import dev.troupe.internal.wire.RecordId;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The state directory of a sole head that has been stopped, or has died. */
public final class StoppedCluster {
    private static final int CONNECT_WITHIN_MS = 2000;

    private StoppedCluster() {}

    /** Returns whether a node that the head remembers still accepts connections. */
    public static boolean hasRunningMember(Path state) {
        if (!Files.exists(state)) {
            return false;
        }
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD)) {
            return directory.members().parallelStream().map(HostPort::parse).anyMatch(StoppedCluster::accepts);
        } catch (TroupeException _) {
            // No head could start from this directory, so none could save anything.
            return false;
        }
    }

    private static boolean accepts(HostPort member) {
        try (Socket socket = new Socket()) {
            socket.connect(new InetSocketAddress(member.host(), member.port()), CONNECT_WITHIN_MS);
            return true;
        } catch (IOException _) {
            return false;
        }
    }

    /**
     * Forgets the nodes, which must have been stopped, and nothing else,
     * so that the next head waits for none of them, and may have another provider.
     *
     * @param launched whether the cluster had a provider
     */
    public static void forgetNodes(Path state, boolean launched) throws IOException {
        try (StateDirectory directory = StateDirectory.open(state, StateDirectory.Owner.SOLE_HEAD)) {
            Optional<ClusterIdentity> lineage = directory.lineage();
            if (lineage.isPresent()) {
                if (launched) {
                    try (Database journal = Database.inDirectory(directory)) {
                        journal.erase(RecordSharding.nameOf(RecordId.AUTOSCALER));
                    }
                }
                directory.remember(lineage.get(), List.of());
            }
        }
    }
}
