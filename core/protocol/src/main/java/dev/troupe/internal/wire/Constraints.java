package dev.troupe.internal.wire;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where work may run.
 *
 * @param node the name of the one node that will do; null if any will
 * @param spread whether successive leases go to different nodes
 * @param bundle the bundle, or the group, whose resources it uses; null for those of the node
 */
public record Constraints(
        List<Selector> selectors,
        @Nullable String node,
        boolean spread,
        @Nullable BundleId bundle) {
    public static final Constraints NONE = new Constraints(List.of(), null, false, null);

    public boolean allow(NodeSpec candidate) {
        return (node == null || node.equals(candidate.name())) && allow(candidate.labels());
    }

    public boolean allow(Map<String, String> labels) {
        for (int i = 0; i < selectors.size(); i++) {
            if (!selectors.get(i).matches(labels)) {
                return false;
            }
        }
        return true;
    }

    /** Returns whether the work singles out nodes by a name or a label that they must have. */
    public boolean namesNodes() {
        return node != null || selectors.stream().anyMatch(selector -> !selector.negated());
    }

    public Constraints in(@Nullable BundleId other) {
        return new Constraints(selectors, node, spread, other);
    }
}
