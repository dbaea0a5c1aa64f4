package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a ledger knows of its cluster beyond its members.
 *
 * @param closed whether no node can ever join
 * @param types the nodes that an autoscaler may launch; null if there is none
 * @param timeAtZeroMs the time since the epoch at which the ledger's clock reads zero
 */
public record ScalingOutlook(boolean closed, @Nullable List<Type> types, long timeAtZeroMs) {
    public static final ScalingOutlook OPEN = new ScalingOutlook(false, null, 0);

    public record Type(Amounts total, Map<String, String> labels, int most) {}

    List<Type> launchable() {
        return types == null
                ? List.of()
                : types.stream().filter(type -> type.most > 0).toList();
    }
}
