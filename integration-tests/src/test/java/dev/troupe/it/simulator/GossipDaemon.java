package dev.troupe.it.simulator;

import static dev.troupe.it.simulator.GossipState.bit;
import static dev.troupe.it.simulator.GossipState.each;
import static dev.troupe.it.simulator.GossipState.has;

import dev.troupe.internal.cluster.core.GossipPace;
import java.util.Comparator;

/**
 * Pekko's cluster daemon on one member. It has none of Pekko's slow timers, nor the heads' shortcuts for a join, so all
 * that spreads does so by {@link GossipPace}.
 */
final class GossipDaemon {
    private static final double PREFERS_THOSE_BEHIND = 0.8;
    private static final int LAST_GOSSIPS = 5;
    private static final int LAST_TICKS = 4;

    private final GossipWorld world;
    private final GossipMember member;
    private final int self;
    private int ticksWhileDown;
    GossipState state = new GossipState();

    GossipDaemon(GossipWorld world, GossipMember member) {
        this.world = world;
        this.member = member;
        self = member.number;
    }

    void found() {
        publish(state.withJoined(self, self).ledBy(self));
    }

    boolean hasJoined() {
        return state.members() != 0;
    }

    /** A member that has the address of one that is listed shows that one to be gone, and must ask again. */
    void askedToJoin(GossipMember joiner) {
        if (!hasJoined() || has(state.down(), self)) {
            return;
        }
        long earlier = joiner.predecessors & state.members();
        if (earlier != 0) {
            each(earlier).forEach(this::down);
            return;
        }
        if (!has(state.members(), joiner.number)) {
            publish(state.withJoined(self, joiner.number));
        }
        GossipState welcome = state;
        member.send(joiner.number, other -> other.daemon.welcomed(self, welcome));
    }

    private void welcomed(int from, GossipState welcome) {
        if (!hasJoined()) {
            publish(welcome.seenBy(bit(self)));
            gossipTo(from);
        }
    }

    void perform(GossipPace.Effect effect) {
        boolean urgent = state.down() != 0 || Long.bitCount(state.seen()) < Long.bitCount(state.members()) / 2;
        if (effect == GossipPace.Effect.LEAD) {
            lead();
        } else if (effect == GossipPace.Effect.GOSSIP || urgent) {
            gossip();
        }
    }

    void complain(long subjects) {
        if (subjects != state.complaintsOf(self)) {
            publish(state.withComplaints(self, subjects));
        }
    }

    void down(int other) {
        if (has(state.members() & ~state.down(), other)) {
            publish(state.withDown(self, other));
            if (other == self) {
                gossipToSome();
            } else {
                gossipTo(other);
            }
        }
    }

    boolean leads() {
        long able = state.members() & ~state.down() & (~state.unreachable() | bit(self));
        long candidates = (able & state.up()) != 0 ? able & state.up() : able;
        return has(candidates, self)
                && each(candidates)
                        .mapToObj(world::member)
                        .min(Comparator.comparingInt(other -> other.address))
                        .orElseThrow()
                        .equals(member);
    }

    private void lead() {
        if ((state.joining() | state.down()) != 0 && state.hasConvergedFor(self) && leads()) {
            publish(state.ledBy(self));
        }
        exitIfDown();
    }

    private void exitIfDown() {
        if (has(state.down(), self)
                && (ticksWhileDown++ >= LAST_TICKS || (state.down() & ~state.unreachable() & ~state.seen()) == 0)) {
            gossipToSome();
            member.end("exits, as it is down");
        }
    }

    /** Those that it sends gossip to, and takes gossip from. */
    private long partners() {
        return state.members() & ~state.complaintsOf(self) & ~bit(self);
    }

    private void gossip() {
        long behind = world.dice.chance(PREFERS_THOSE_BEHIND) ? partners() & ~state.seen() : 0;
        if (partners() != 0) {
            int peer = world.pick(behind != 0 ? behind : partners());
            if (has(state.seen(), peer)) {
                statusTo(peer);
            } else {
                gossipTo(peer);
            }
        }
    }

    private void gossipToSome() {
        each(world.pick(partners(), LAST_GOSSIPS)).forEach(this::gossipTo);
    }

    private void statusTo(int peer) {
        GossipState status = state;
        member.send(peer, other -> other.daemon.statusArrived(self, status));
    }

    private void gossipTo(int peer) {
        GossipState gossip = state;
        if (has(partners(), peer)) {
            member.send(peer, other -> other.daemon.gossipArrived(self, gossip));
        }
    }

    private void statusArrived(int from, GossipState remote) {
        if (!has(partners(), from)) {
            return;
        }
        if (remote.seen() != state.seen() || !remote.covers(state)) {
            gossipTo(from);
        } else if (!state.covers(remote)) {
            statusTo(from);
        }
    }

    private void gossipArrived(int from, GossipState remote) {
        if (!has(partners(), from) || !has(remote.members(), self)) {
            return;
        }
        boolean wasDown = has(state.down(), self);
        boolean senderIsBehind = !remote.covers(state);
        GossipState winner;
        if (state.covers(remote)) {
            winner = senderIsBehind ? state : state.seenBy(remote.seen());
        } else {
            winner = senderIsBehind ? state.merge(remote) : remote;
        }
        publish(winner.seenBy(bit(self)));
        if (!wasDown) {
            exitIfDown();
        }
        if (senderIsBehind || !has(remote.seen(), self)) {
            gossipTo(from);
        }
    }

    private void publish(GossipState next) {
        GossipState before = state;
        state = next;
        if (!next.listsTheSameAs(before)) {
            member.viewChanged();
        } else if (next.seen() != before.seen()) {
            member.paceChanged();
        }
    }
}
