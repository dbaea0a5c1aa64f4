package dev.troupe.internal.wire;

import dev.troupe.Strategy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A placement group as it was asked for.
 *
 * @param owner the job with which it ends; null if it is detached
 */
public record GroupSpec(
        GroupAddress address,
        List<Amounts> bundles,
        Strategy strategy,
        int priority,
        @Nullable JobId owner) {
    public static final int MOST_BUNDLES = 10_000;

    public GroupSpec {
        if (bundles.isEmpty() || bundles.size() > MOST_BUNDLES) {
            throw new IllegalArgumentException(
                    "a placement group needs 1 to " + MOST_BUNDLES + " bundles, but has " + bundles.size());
        }
        bundles.forEach(GroupSpec::checkBundle);
    }

    public static void checkBundle(Amounts bundle) {
        if (bundle.units().isEmpty()) {
            throw new IllegalArgumentException("a bundle is empty; it must reserve some resource");
        }
        bundle.checkGpus();
    }

    public int weight() {
        return 128 + 64 * bundles.size();
    }
}
