package dev.troupe.internal.cluster.core;

import java.util.List;

/**
 * Decides when this member gossips and leads: briskly, from any change in the membership until all have seen it and
 * nothing is under way. Every member runs it, whichever head is the oldest. It counts steps and stores nothing.
 */
public final class GossipPace {
    /** Pekko gossips up to three times a round, while few have seen a change. */
    public static final int STEPS = 3;

    /** Heads tell so many members of a join at once. That costs the square of their number, so more are left to the rounds. */
    public static final int MOST_TOLD = 32;

    /** The heads usually see a join through in this time, with no new connections among the other nodes. */
    static final int STEPS_LEFT_TO_HEADS = 2 * STEPS;

    /**
     * How many members this one lists, and how many of those are in each state.
     *
     * @param seen those known to have seen this version of the membership
     */
    public record Census(int members, int up, int joining, int seen, int unreachable) {
        boolean isSettled() {
            return unreachable == 0 && up == members && seen == members;
        }

        boolean isLeftToHeads() {
            return unreachable == 0 && members <= MOST_TOLD && up + joining == members;
        }
    }

    public enum Effect {
        /** Move members up or out, if this one leads and all have seen the membership. */
        LEAD,
        GOSSIP,
        /** Gossip if fewer than half have seen the membership, or a member is down. */
        GOSSIP_IF_URGENT
    }

    private long steps;
    private long unsettledSteps;
    private boolean changed;
    private boolean busy;

    /** The members, their reachability or those who have seen them have changed. */
    public void changed() {
        changed = true;
        busy = true;
    }

    /** Returns whether steps are needed, {@link #STEPS} to a round. */
    public boolean busy() {
        return busy;
    }

    public List<Effect> step(Census census) {
        boolean fullRound = ++steps % STEPS == 0;
        boolean settled = census.isSettled();
        unsettledSteps = settled ? 0 : unsettledSteps + 1;
        if (fullRound) {
            // A census may lag behind the news of a change, so only a whole round without news ends the steps.
            busy = changed || !settled;
            changed = false;
        }
        if (settled || (unsettledSteps <= STEPS_LEFT_TO_HEADS && census.isLeftToHeads())) {
            return List.of(Effect.LEAD);
        }
        return List.of(Effect.LEAD, fullRound ? Effect.GOSSIP : Effect.GOSSIP_IF_URGENT);
    }
}
