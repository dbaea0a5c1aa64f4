package dev.troupe.internal.wire;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What a task, an actor or a group is waiting for. One such value feeds errors, {@code explain} and {@code status}. */
public sealed interface WaitReason {
    String predicate();

    record AwaitsArgument(String argument, int others) implements WaitReason {
        @Override
        public String predicate() {
            return "waits for its argument " + argument + (others == 0 ? "" : ", and for " + others + " more");
        }
    }

    /**
     * There are places that could hold it, and none has room.
     *
     * @param wanted says how much it wants, such as "2 CPU"
     * @param place "node" or "bundle"
     */
    record Shortfall(String wanted, String resource, int shortOn, int couldHold, String place, List<Holding> holders)
            implements WaitReason {
        @Override
        public String predicate() {
            String held = holders.stream()
                    .map(each -> each.who() + " (" + Amounts.show(each.units()) + ")")
                    .collect(Collectors.joining(", "));
            return "waits for " + wanted + ": " + resource + " is short on " + shortOn + " of the " + couldHold + " "
                    + place + (couldHold == 1 ? "" : "s") + " that could hold it"
                    + (held.isEmpty() ? "" : ", and is held by " + held);
        }
    }

    record Holding(String who, long units) {}

    record Impossible(String why) implements WaitReason {
        @Override
        public String predicate() {
            return "fits no node, and never could on this cluster as it is: " + why;
        }
    }

    /** It waits for a group or an actor, which has a reason of its own. */
    record Awaits(String other, WaitReason why) implements WaitReason {
        @Override
        public String predicate() {
            return "waits for " + other + ", which " + why.predicate();
        }
    }

    record BehindCalls(String actor) implements WaitReason {
        @Override
        public String predicate() {
            return "waits behind earlier calls to " + actor;
        }
    }

    /** There is room, and something other than resources is in the way, most often just a message under way. */
    record Delayed(String by) implements WaitReason {
        @Override
        public String predicate() {
            return "waits for " + by;
        }
    }

    /** It has its resources. The state is what it does with them, such as "is running". */
    record Placed(String state, List<String> nodes) implements WaitReason {
        @Override
        public String predicate() {
            return state + " on node" + (nodes.size() == 1 ? " " : "s ") + String.join(", ", nodes);
        }
    }

    /** It is over. The failure is null if it succeeded. */
    record Settled(@Nullable String failure) implements WaitReason {
        @Override
        public String predicate() {
            return failure == null ? "has finished, and its value is ready" : "has failed: " + failure;
        }
    }

    /** It is over, and its job no longer holds the outcome. */
    record Released() implements WaitReason {
        @Override
        public String predicate() {
            return "has ended";
        }
    }

    /** The state of a cached task, and a sentence on what the cache had for it. */
    record Cached(WaitReason state, String verdict) implements WaitReason {
        @Override
        public String predicate() {
            return state.predicate() + ". " + verdict;
        }
    }

    /** Why a node stays: its obligations, or if it has none, the other reason. */
    record Kept(List<String> obligations, String whileIdle) implements WaitReason {
        @Override
        public String predicate() {
            return obligations.isEmpty()
                    ? "is idle, and is kept as " + whileIdle
                    : "is kept by " + String.join(", ", obligations);
        }
    }

    record Draining(String why, List<String> obligations) implements WaitReason {
        @Override
        public String predicate() {
            return "is being drained, as " + why + ", and waits for "
                    + (obligations.isEmpty() ? "its objects to be moved" : String.join(", ", obligations));
        }
    }
}
