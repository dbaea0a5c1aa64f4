package dev.troupe.it.simulator;

import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * One version of the membership, as Pekko gossips it. Members are numbers, and sets of them are bits. A version never
 * changes once it has been made.
 */
final class GossipState {
    static final int MOST_MEMBERS = Long.SIZE;

    // These four only grow, so a merge is their union.
    private long joined;
    private long cameUp;
    private long downed;
    private long removed;

    private long seen;
    private int[] clock = new int[MOST_MEMBERS];
    private int[] seniority =
            IntStream.generate(() -> Integer.MAX_VALUE).limit(MOST_MEMBERS).toArray();

    /** Whom each member finds silent. Only that member changes its entry. */
    private long[] complaints = new long[MOST_MEMBERS];

    GossipState() {}

    private GossipState(GossipState other) {
        joined = other.joined;
        cameUp = other.cameUp;
        downed = other.downed;
        removed = other.removed;
        seen = other.seen;
        clock = other.clock;
        seniority = other.seniority;
        complaints = other.complaints;
    }

    static long bit(int member) {
        return 1L << member;
    }

    static boolean has(long set, int member) {
        return (set & bit(member)) != 0;
    }

    static IntStream each(long set) {
        return IntStream.range(0, Long.SIZE - Long.numberOfLeadingZeros(set)).filter(member -> has(set, member));
    }

    long members() {
        return joined & ~removed;
    }

    long joining() {
        return members() & ~cameUp & ~downed;
    }

    long up() {
        return members() & cameUp & ~downed;
    }

    long down() {
        return members() & downed;
    }

    long removed() {
        return removed;
    }

    long seen() {
        return seen & members();
    }

    int seniority(int member) {
        return seniority[member];
    }

    long complaintsOf(int observer) {
        return has(members(), observer) ? complaints[observer] & members() : 0;
    }

    long unreachable() {
        return unreachableFrom(members());
    }

    private long unreachableFrom(long observers) {
        long subjects = 0;
        for (long left = observers; left != 0; left &= left - 1) {
            subjects |= complaintsOf(Long.numberOfTrailingZeros(left));
        }
        return subjects;
    }

    /** Returns whether a leader may move members up and out. */
    boolean hasConvergedFor(int leader) {
        long live = members() & ~downed;
        return (up() & ~seen) == 0 && (unreachableFrom(live) & live & ~bit(leader)) == 0;
    }

    /** Returns whether it has every change that the other has. */
    boolean covers(GossipState other) {
        for (int i = 0; i < MOST_MEMBERS; i++) {
            if (clock[i] < other.clock[i]) {
                return false;
            }
        }
        return true;
    }

    boolean listsTheSameAs(GossipState other) {
        return members() == other.members()
                && up() == other.up()
                && down() == other.down()
                && Arrays.equals(complaints, other.complaints);
    }

    GossipState seenBy(long members) {
        GossipState next = new GossipState(this);
        next.seen |= members;
        return next;
    }

    GossipState withJoined(int author, int member) {
        GossipState next = changedBy(author);
        next.joined |= bit(member);
        return next;
    }

    GossipState withDown(int author, int member) {
        GossipState next = changedBy(author);
        next.downed |= bit(member);
        return next;
    }

    GossipState withComplaints(int author, long subjects) {
        GossipState next = changedBy(author);
        next.complaints = complaints.clone();
        next.complaints[author] = subjects;
        return next;
    }

    /** Moves those that join up, and removes those that are down and silent. */
    GossipState ledBy(int leader) {
        long gone = down() & unreachable();
        if (joining() == 0 && gone == 0) {
            return this;
        }
        GossipState next = changedBy(leader);
        next.removed |= gone;
        next.cameUp |= joining();
        next.seniority = seniority.clone();
        int youngest = each(members() & cameUp).map(this::seniority).max().orElse(0);
        for (int member : each(joining()).toArray()) {
            next.seniority[member] = ++youngest;
        }
        return next;
    }

    GossipState merge(GossipState other) {
        GossipState next = new GossipState();
        next.joined = joined | other.joined;
        next.cameUp = cameUp | other.cameUp;
        next.downed = downed | other.downed;
        next.removed = removed | other.removed;
        for (int i = 0; i < MOST_MEMBERS; i++) {
            next.clock[i] = Math.max(clock[i], other.clock[i]);
            next.seniority[i] = Math.min(seniority[i], other.seniority[i]);
            next.complaints[i] = clock[i] > other.clock[i] ? complaints[i] : other.complaints[i];
        }
        return next;
    }

    private GossipState changedBy(int author) {
        GossipState next = new GossipState(this);
        next.clock = clock.clone();
        next.clock[author]++;
        next.seen = bit(author);
        return next;
    }

    static String names(long set) {
        return Arrays.toString(each(set).toArray());
    }

    @Override
    public String toString() {
        return "up " + names(up()) + ", joining " + names(joining()) + ", down " + names(down()) + ", unreachable "
                + names(unreachable()) + ", not seen by " + names(members() & ~seen);
    }
}
