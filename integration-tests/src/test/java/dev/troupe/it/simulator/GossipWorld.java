package dev.troupe.it.simulator;

import static dev.troupe.it.simulator.GossipState.bit;
import static dev.troupe.it.simulator.GossipState.each;
import static dev.troupe.it.simulator.GossipState.has;
import static dev.troupe.it.simulator.GossipState.names;

import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * One simulation of membership alone, which a {@link World} takes as given: members that watch each other, gossip and
 * declare each other down. It has dice of its own. Sets of members are bits, as in {@link GossipState}.
 */
final class GossipWorld {
    private static final long LOOK_MS = 100;

    final Dice dice;
    final Timeline time = new Timeline();

    /** How many heads the cluster is meant to have. */
    final int heads;

    final int slowestMs;
    final int probeMs;

    /** For each member, those that its messages do not reach. */
    final long[] cuts = new long[GossipState.MOST_MEMBERS];

    double loss;
    long running;

    /** Those that the latest fault has struck, which may be found silent and declared down. */
    long struck;

    /** Those of them that are paused or cut off now. */
    long away;

    /** Those that have been found silent since the latest fault began. */
    long suspected;

    long declaredDown;

    private final long seed;
    private final List<GossipMember> members = new ArrayList<>();
    private final Map<NodeId, Integer> numbers = new HashMap<>();
    private final List<String> story = new ArrayList<>();
    private long fingerprint;

    GossipWorld(long seed) {
        this.seed = seed;
        dice = new Dice(seed);
        heads = dice.oneOf(1, 3, 3);
        slowestMs = dice.oneOf(1, 20, 150, 400);
        // With rare probes, heartbeats do most of the work.
        probeMs = dice.oneOf(1000, 1000, 7000);
    }

    World.Result run() {
        String trouble = null;
        try {
            new GossipFaults(this).play();
        } catch (Violation e) {
            trouble = report(e);
        } catch (RuntimeException e) {
            trouble = report(Invariant.NO_CORE_THROWS.thrown(e));
        }
        return new World.Result(seed, time.eventsPlanned(), members.size(), fingerprint, trouble);
    }

    /** Starts a process, which founds the cluster if it is the first. */
    GossipMember start(boolean head, GossipMember predecessor) {
        GossipMember member = new GossipMember(this, members.size(), head, predecessor);
        members.add(member);
        numbers.put(member.id, member.number);
        running |= bit(member.number);
        note(member.number + (head ? " starts as a head" : " starts"));
        if (member.number == 0) {
            member.daemon.found();
        } else {
            member.join();
        }
        return member;
    }

    GossipMember member(int number) {
        return members.get(number);
    }

    int numberOf(NodeId id) {
        return numbers.get(id);
    }

    long where(long set, Predicate<GossipMember> test) {
        return each(set)
                .filter(number -> test.test(member(number)))
                .mapToLong(GossipState::bit)
                .sum();
    }

    /** Returns the members that run, have joined, and have never been declared down. */
    long sound() {
        return where(running & ~declaredDown, member -> member.daemon.hasJoined());
    }

    /** Returns those through which another may join. */
    long contacts() {
        return where(sound() & ~away, member -> has(member.daemon.state.up(), member.number));
    }

    int pick(long set) {
        return Long.numberOfTrailingZeros(Long.expand(bit(dice.between(0, Long.bitCount(set) - 1)), set));
    }

    /** Picks so many of a set, or all if it has fewer. */
    long pick(long set, int count) {
        long picked = 0;
        for (int i = 0; i < count && picked != set; i++) {
            picked |= bit(pick(set & ~picked));
        }
        return picked;
    }

    /** Messages overtake each other, as they have several connections. Artery drops those of a removed member. */
    void carry(GossipMember from, GossipMember to, Consumer<GossipMember> arrival) {
        fingerprint = 31 * fingerprint + (time.nowMs() << 12 | from.number << 6 | to.number);
        if (!has(cuts[from.number], to.number) && !dice.chance(loss)) {
            time.after(
                    dice.between(0, slowestMs),
                    () -> to.run(() -> {
                        if (!has(to.daemon.state.removed(), from.number)) {
                            arrival.accept(to);
                        }
                    }));
        }
    }

    void suspected(int observer, long subjects) {
        if (subjects != 0) {
            note(observer + " finds " + names(subjects) + " silent");
            suspected |= subjects;
            Invariant.HEALTHY_MEMBER_IS_TRUSTED.require(
                    has(struck, observer) || (subjects & ~struck) == 0, null, "nothing is wrong between them");
        }
    }

    void declaredDown(int judge, int subject, String reason) {
        note(judge + " declares " + subject + " down, as " + reason);
        declaredDown |= bit(subject);
        Invariant.HEALTHY_MEMBER_IS_TRUSTED.require(has(struck, subject), null, subject + " has had no fault");
    }

    void runFor(long ms) {
        long endMs = time.nowMs() + ms;
        time.after(ms, () -> {});
        while (time.nowMs() < endMs) {
            time.step();
        }
    }

    void within(long boundMs, Invariant invariant, String claim, BooleanSupplier condition) {
        long endMs = time.nowMs() + boundMs;
        while (!condition.getAsBoolean()) {
            invariant.require(time.nowMs() < endMs, null, "not within " + boundMs + " ms: " + claim);
            runFor(LOOK_MS);
        }
        note(claim);
    }

    void note(String what) {
        story.add(time.nowMs() + " ms: " + what);
    }

    private String report(Violation violation) {
        StringBuilder text = new StringBuilder(
                "seed " + seed + " of membership at " + time.nowMs() + " ms: " + violation.getMessage() + "\n" + heads
                        + " heads, delays of up to " + slowestMs + " ms, a probe every " + probeMs + " ms\n");
        story.forEach(line -> text.append("  " + line + "\n"));
        each(running).forEach(number -> text.append(number + " lists " + member(number).daemon.state + "\n"));
        return text.toString();
    }
}
