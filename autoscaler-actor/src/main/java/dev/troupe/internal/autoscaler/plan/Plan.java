package dev.troupe.internal.autoscaler.plan;

import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One decision, with a reason for each part.
 *
 * @param launch a type appears once for each of its reasons
 * @param deferred further nodes, by type, that only the upscaling speed holds back
 * @param unmet the demands and bundles that have no room even with the deferred nodes
 * @param unmetFloor the part of the capacity floor that the cluster cannot grow to
 * @param terminate the nodes to cordon, and to remove once they have no obligation
 * @param kept why each idle node stays, by its id
 */
public record Plan(
        List<Launch> launch,
        Map<String, Integer> deferred,
        List<Unmet> unmet,
        List<Unmet> unmetFloor,
        List<Termination> terminate,
        Map<String, Stay> kept) {

    public Map<String, Integer> launchCounts() {
        Map<String, Integer> counts = new LinkedHashMap<>();
        launch.forEach(each -> counts.merge(each.type(), each.count(), Integer::sum));
        return counts;
    }

    public long unmetCount() {
        return unmet.stream().mapToLong(Unmet::count).sum();
    }

    /** Counts nodes, which come to whole launches but for those that replace lost ones. */
    public record Launch(String type, int count, Purpose reason) {}

    /**
     * Requests that have no room.
     *
     * @param demand the snapshot's own instance, except for a strict pack, whose bundles are summed into one
     * @param group the id of the group that it is a bundle of
     */
    public record Unmet(Demand demand, @Nullable String group, long count, Obstacle reason) {}

    public record Termination(String node, Removal reason) {}

    /** What a node is launched or kept for. */
    public enum Purpose {
        MINIMUM,
        FLOOR,
        GROUP,
        DEMAND;

        public String text() {
            return switch (this) {
                case MINIMUM -> "its type's min_workers needs it";
                case FLOOR -> "the requested capacity needs it";
                case GROUP -> "a waiting placement group needs it";
                case DEMAND -> "waiting work needs it";
            };
        }
    }

    /** Why no node is launched for a demand. */
    public sealed interface Obstacle {
        record NoType() implements Obstacle {}

        record NodesBusy() implements Obstacle {}

        record TypeCap(List<String> types) implements Obstacle {}

        record ClusterCap(int maxWorkers) implements Obstacle {}

        record Unavailable(List<String> types) implements Obstacle {}

        default String text() {
            return switch (this) {
                case NoType() -> "no node type could ever hold it; ask for less, or add a node type";
                case NodesBusy() -> "no node type could hold it, and the nodes that could are taken";
                case TypeCap(var types) ->
                    "the node types that could hold it are at their max_workers: " + String.join(", ", types);
                case ClusterCap(var most) -> "the cluster would exceed its max_workers of " + most;
                case Unavailable(var types) ->
                    "the node types that could hold it cannot be launched just now: " + String.join(", ", types);
            };
        }
    }

    /** Why a node goes. */
    public sealed interface Removal {
        record Idle(Duration timeout) implements Removal {}

        record Unwanted(Duration timeout) implements Removal {}

        record OverTypeCap(String type, int max) implements Removal {}

        record OverClusterCap(int maxWorkers) implements Removal {}

        record UnknownType(String type) implements Removal {}

        default String text() {
            return switch (this) {
                case Idle(var timeout) -> "it has been idle for more than " + seconds(timeout);
                case Unwanted(var timeout) -> "it is still queued, and nothing has needed it for " + seconds(timeout);
                case OverTypeCap(var type, var max) -> "the type " + type + " is over its max_workers of " + max;
                case OverClusterCap(var most) -> "the cluster is over its max_workers of " + most;
                case UnknownType(var type) -> "its type " + type + " is no longer in the configuration";
            };
        }
    }

    /** Why an idle node stays. */
    public sealed interface Stay {
        record Head() implements Stay {}

        record StartedByHand() implements Stay {}

        record NoTimeout() implements Stay {}

        record WithItsLaunch() implements Stay {}

        record Needed(Purpose purpose) implements Stay {}

        /** It may go once more than this has passed, which is when to plan again. */
        record NotYet(Duration left) implements Stay {}

        default String text() {
            return switch (this) {
                case Head() -> "it is a head";
                case StartedByHand() -> "the autoscaler did not launch it";
                case NoTimeout() -> "there is no idle timeout";
                case WithItsLaunch() -> "another node of its launch stays, and they go together";
                case Needed(var purpose) -> purpose.text();
                case NotYet(var left) -> "its idle timeout has " + seconds(left) + " to run";
            };
        }
    }

    private static String seconds(Duration time) {
        return java.math.BigDecimal.valueOf(time.toMillis(), 3)
                        .stripTrailingZeros()
                        .toPlainString() + " s";
    }
}
