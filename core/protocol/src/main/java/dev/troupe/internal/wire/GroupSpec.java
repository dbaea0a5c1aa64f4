package dev.troupe.internal.wire;

import dev.troupe.Strategy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A placement group as it was asked for.
 *
 * @param owner the job with which it ends; null if it is detached
 * @param places where each bundle may lie, whatever the strategy; empty if anywhere
 * @param patient whether it waits for a node to join if it fits none
 */
public record GroupSpec(
        GroupAddress address,
        List<Amounts> bundles,
        Strategy strategy,
        int priority,
        @Nullable JobId owner,
        List<Constraints> places,
        boolean patient) {
    public static final int MOST_BUNDLES = 10_000;

    public GroupSpec {
        if (bundles.isEmpty() || bundles.size() > MOST_BUNDLES) {
            throw new IllegalArgumentException(
                    "a placement group needs 1 to " + MOST_BUNDLES + " bundles, but has " + bundles.size());
        }
        bundles.forEach(GroupSpec::checkBundle);
    }

    public GroupSpec(
            GroupAddress address, List<Amounts> bundles, Strategy strategy, int priority, @Nullable JobId owner) {
        this(address, bundles, strategy, priority, owner, List.of(), true);
    }

    public static void checkBundle(Amounts bundle) {
        if (bundle.units().isEmpty()) {
            throw new IllegalArgumentException("a bundle is empty; it must reserve some resource");
        }
        bundle.checkGpus();
    }

    public int weight() {
        return 128 + 64 * (bundles.size() + places.size());
    }
}
