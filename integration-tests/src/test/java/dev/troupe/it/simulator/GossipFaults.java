package dev.troupe.it.simulator;

import static dev.troupe.it.simulator.GossipState.bit;
import static dev.troupe.it.simulator.GossipState.each;
import static dev.troupe.it.simulator.GossipState.has;
import static dev.troupe.it.simulator.GossipState.names;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Strikes a {@link GossipWorld} with one fault after another, and holds it to a bound for each step of its recovery. */
final class GossipFaults {
    private static final int FAULTS = 4;

    /** For a member that is watched already: the patience, a round that a probe has spared, and the round under way. */
    private static final long WATCHED_MS = 5000;

    /** For one that is not: the next round, the patience, and the rounds to connect. */
    private static final long UNWATCHED_MS = 6000;

    private static final long SPREAD_MS = 8000;
    private static final long JOIN_MS = 20_000;
    private static final long RECOVERY_MS = 60_000;

    /** With two of the slowest messages, still within the patience. */
    private static final int HARMLESS_PAUSE_MS = 2000;

    private final GossipWorld world;
    private final Dice dice;

    /** The latest process of each head. */
    private final List<GossipMember> heads = new ArrayList<>();

    GossipFaults(GossipWorld world) {
        this.world = world;
        dice = world.dice;
    }

    void play() {
        for (int i = 0; i < world.heads; i++) {
            heads.add(world.start(true, null));
        }
        join(dice.chance(0.03) ? 33 : dice.between(2, 11));
        awaitAgreement(JOIN_MS);
        for (int i = 0; i < FAULTS && Long.bitCount(world.running) > world.heads + 1; i++) {
            stayCalm();
            switch (dice.between(0, 6)) {
                case 0, 1 -> kill();
                case 2 -> pause();
                case 3 -> partition();
                case 4 -> cutPair();
                case 5 -> lose();
                default -> killNewcomer();
            }
            Arrays.fill(world.cuts, 0);
            world.loss = 0;
            world.away = 0;
            each(world.running).forEach(number -> world.member(number).resume());
            world.note("the fault is over");
            awaitAgreement(RECOVERY_MS);
        }
    }

    private void join(int count) {
        for (int i = 0; i < count; i++) {
            world.start(false, null);
        }
    }

    /** Nothing is wrong here: members talk, join and pause briefly, and at times a patrol passes. */
    private void stayCalm() {
        // A heartbeat that a fault has cost counts until the next is answered.
        world.runFor(WATCHED_MS);
        awaitAgreement(RECOVERY_MS);
        world.struck = 0;
        each(world.running)
                .forEach(number -> world.member(number).talksTo = world.pick(world.running, dice.oneOf(0, 0, 2)));
        join(dice.oneOf(0, 1, 2));
        if (dice.chance(0.5)) {
            GossipMember paused = world.member(dice.chance(0.5) ? oldestHead() : world.pick(world.running));
            world.runFor(dice.between(0, 1000));
            paused.pause();
            world.runFor(dice.between(1, HARMLESS_PAUSE_MS));
            paused.resume();
        }
        awaitAgreement(JOIN_MS);
        world.runFor(dice.oneOf(2000, 2000, 12_000, 40_000) + dice.between(0, 999));
        world.suspected = 0;
    }

    private long headSet() {
        return world.where(world.running, member -> member.head);
    }

    private int oldestHead() {
        GossipState state = heads.getFirst().daemon.state;
        return each(headSet())
                .boxed()
                .min(Comparator.comparingInt(state::seniority))
                .orElseThrow();
    }

    /** Picks up to so many heads, often the oldest, and some nodes but never all. */
    private long strike(String fault, int mostHeads) {
        long nodes = world.running & ~headSet();
        long victims = mostHeads > 0 && dice.chance(0.6) ? bit(oldestHead()) : 0;
        if (dice.chance(0.3)) {
            victims |= world.pick(headSet() & ~victims, mostHeads - Long.bitCount(victims));
        }
        victims |= world.pick(nodes, dice.between(victims == 0 ? 1 : 0, Math.min(3, Long.bitCount(nodes) - 1)));
        world.struck = victims;
        world.away = victims;
        world.note(names(victims) + " " + fault);
        return victims;
    }

    private void kill() {
        int oldest = oldestHead();
        long victims = strike("are to die", dice.oneOf(1, 1, world.heads));
        // A head that is left in a minority declares itself down.
        if (Long.bitCount(victims & headSet()) > 1) {
            world.struck |= headSet();
        }
        each(victims).forEach(number -> world.member(number).end("dies"));
        lastAWhile(victims, oldest);
    }

    private void pause() {
        long victims = strike("pause", 1);
        each(victims).forEach(number -> world.member(number).pause());
        lastAWhile(victims, oldestHead());
    }

    /** A sole head stays with the rest, as it would declare them all down. */
    private void partition() {
        long victims = strike("are cut off", world.heads / 2);
        for (int number = 0; number < world.cuts.length; number++) {
            world.cuts[number] = has(victims, number) ? ~victims : victims;
        }
        lastAWhile(victims, oldestHead());
    }

    /** A fault may end at any moment. One that lasts must be found, and become known. */
    private void lastAWhile(long victims, int oldestHead) {
        long witnesses = world.running & ~world.struck;
        join(dice.oneOf(0, 0, 1));
        if (dice.chance(0.4)) {
            world.runFor(dice.between(2000, 11_000));
            return;
        }
        // The other heads watch everybody once they miss the oldest. With no head, nodes watch their neighbours.
        long boundMs = WATCHED_MS + world.slowestMs + (has(victims, oldestHead) ? UNWATCHED_MS : 0);
        if (Long.bitCount(world.where(victims, member -> member.head)) > 1) {
            boundMs += 2 * UNWATCHED_MS;
        }
        world.within(
                boundMs,
                Invariant.SILENCE_IS_FOUND,
                "all of them are found silent",
                () -> (victims & ~foundBy(~victims)) == 0);
        world.within(
                SPREAD_MS,
                Invariant.CHANGES_REACH_ALL,
                "all others know that",
                () -> each(witnesses).allMatch(number -> {
                    GossipState state = world.member(number).daemon.state;
                    return (victims & ~state.unreachable() & ~state.removed()) == 0;
                }));
        world.runFor(dice.between(0, 8000));
    }

    /** Returns those that any of some members finds silent, or has seen removed. */
    private long foundBy(long observers) {
        return each(observers & world.running)
                .mapToLong(number -> {
                    GossipState state = world.member(number).daemon.state;
                    return state.complaintsOf(number) | state.removed();
                })
                .reduce(0, (one, other) -> one | other);
    }

    /** One has messages for the other, and the cut may be in either direction or both. */
    private void cutPair() {
        int one = dice.chance(0.3) ? oldestHead() : world.pick(world.running);
        int other = world.pick(world.running & ~bit(one));
        int directions = dice.between(1, 3);
        world.struck = bit(one) | bit(other);
        world.member(one).talksTo |= bit(other);
        world.cuts[one] = directions != 1 ? bit(other) : 0;
        world.cuts[other] = directions != 2 ? bit(one) : 0;
        world.note(one + " cannot reach " + names(world.cuts[one]) + ", nor " + other + " " + names(world.cuts[other]));
        world.within(
                UNWATCHED_MS + world.slowestMs,
                Invariant.SILENCE_IS_FOUND,
                "one finds the other silent",
                () -> world.suspected != 0);
        world.runFor(dice.between(0, 15_000));
        Invariant.CUT_COSTS_ONE_MEMBER.require(
                (world.struck & ~world.declaredDown) != 0, null, "both have been declared down");
    }

    /** Anybody may be found silent, but the dead must be. */
    private void lose() {
        long victim = world.pick(world.running, dice.between(0, 1));
        world.loss = dice.percent(2, 10, 25);
        world.struck = ~0L;
        world.note(Math.round(100 * world.loss) + "% of the messages are lost");
        each(victim).forEach(number -> world.member(number).end("dies"));
        join(dice.oneOf(0, 1, 2));
        world.within(
                WATCHED_MS + UNWATCHED_MS + world.slowestMs,
                Invariant.SILENCE_IS_FOUND,
                "the dead are found silent",
                () -> (victim & ~world.suspected) == 0);
        world.runFor(dice.between(3000, 15_000));
    }

    private void killNewcomer() {
        GossipMember newcomer = world.start(false, null);
        world.struck = bit(newcomer.number);
        world.runFor(dice.between(1, 3000));
        newcomer.end("dies");
        world.runFor(world.slowestMs + 1);
    }

    private void awaitAgreement(long boundMs) {
        world.within(boundMs, Invariant.CHANGES_REACH_ALL, "all agree, and gossip rests", () -> {
            replaceTheRemoved();
            return world.sound() == 0
                    || each(world.running).mapToObj(world::member).allMatch(this::isAtRest);
        });
        if (world.sound() == 0) {
            // The heads would found the cluster again.
            world.running = 0;
        }
    }

    /** A member that is removed unawares exits in the end. Heads are started again. */
    private void replaceTheRemoved() {
        long sound = world.sound();
        if (sound != 0) {
            GossipState state = world.member(Long.numberOfTrailingZeros(sound)).daemon.state;
            each(world.running & state.removed())
                    .filter(_ -> dice.chance(0.05))
                    .forEach(number -> world.member(number).end("exits, as it is alone"));
            heads.replaceAll(head -> has(world.running, head.number) ? head : world.start(true, head));
        }
    }

    private boolean isAtRest(GossipMember member) {
        GossipState state = member.daemon.state;
        return state.members() == world.running
                && state.up() == world.running
                && state.seen() == world.running
                && state.unreachable() == 0
                && !member.pace.busy();
    }
}
