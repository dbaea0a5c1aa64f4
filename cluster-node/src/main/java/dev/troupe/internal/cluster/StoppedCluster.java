package dev.troupe.internal.cluster;

import dev.troupe.internal.journal.ClusterIdentity;
import dev.troupe.internal.journal.Database;
import dev.troupe.internal.journal.StateDirectory;
import dev.troupe.internal.wire.RecordId;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The state directory of a sole head that has been stopped with all its nodes. */
public final class StoppedCluster {
    private StoppedCluster() {}

    /**
     * Forgets the nodes and nothing else, so that the next head waits for none of them, and may have another provider.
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
