package dev.troupe.it.simulator;

import static dev.troupe.it.simulator.GossipState.bit;
import static dev.troupe.it.simulator.GossipState.each;
import static dev.troupe.it.simulator.GossipState.has;

import dev.troupe.internal.cluster.core.DowningRules;
import dev.troupe.internal.cluster.core.GossipPace;
import dev.troupe.internal.cluster.core.Heartbeats;
import dev.troupe.internal.wire.NodeId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** One process of a {@link GossipWorld}. It drives the three cores of membership as their shells do, with the default settings. */
final class GossipMember {
    private static final int PATIENCE_ROUNDS = 3;
    private static final long SILENCE_MS = 3500;
    private static final long QUARREL_MS = 5000;
    private static final long STEP_MS = 500 / GossipPace.STEPS;
    private static final long JOIN_AGAIN_MS = 500;

    final int number;
    final NodeId id;
    final boolean head;

    /** The lowest leads. */
    final int address;

    /** The earlier members at this address. */
    final long predecessors;

    final GossipDaemon daemon;
    final GossipPace pace = new GossipPace();

    /** Those that it has a message for in every round. */
    long talksTo;

    private final GossipWorld world;
    private final Heartbeats heartbeats;
    private final DowningRules rules;

    /** What has come for it during a pause; null while it runs. */
    private List<Runnable> held;

    private boolean viewIsStale;
    private boolean tickPlanned;

    /** The predecessor is null unless it is a head that starts again. */
    GossipMember(GossipWorld world, int number, boolean head, GossipMember predecessor) {
        this.world = world;
        this.number = number;
        this.head = head;
        id = new NodeId(world.dice.bits());
        address = predecessor == null ? world.dice.between(0, 1_000_000) : predecessor.address;
        predecessors = predecessor == null ? 0 : predecessor.predecessors | bit(predecessor.number);
        daemon = new GossipDaemon(world, this);
        heartbeats = new Heartbeats(id, PATIENCE_ROUNDS);
        rules = new DowningRules(id, SILENCE_MS, QUARREL_MS);
        after(world.dice.between(0, 999), this::round);
        if (head) {
            after(world.dice.between(0, 999), this::probe);
        }
    }

    void join() {
        if (!daemon.hasJoined()) {
            each(world.pick(world.contacts(), 1)).forEach(to -> send(to, other -> other.daemon.askedToJoin(this)));
            after(JOIN_AGAIN_MS, this::join);
        }
    }

    void end(String how) {
        if (has(world.running, number)) {
            world.running &= ~bit(number);
            world.note(number + " " + how);
        }
    }

    void pause() {
        held = new ArrayList<>();
    }

    /** Its timers and what has arrived race each other. */
    void resume() {
        if (held != null) {
            held.forEach(action -> after(world.dice.between(0, 5), action));
            held = null;
        }
    }

    void run(Runnable action) {
        if (held != null) {
            held.add(action);
        } else if (has(world.running, number)) {
            action.run();
        }
    }

    private void after(long delayMs, Runnable action) {
        world.time.after(delayMs, () -> run(action));
    }

    void send(int to, Consumer<GossipMember> arrival) {
        world.carry(this, world.member(to), arrival);
    }

    void viewChanged() {
        viewIsStale = true;
        paceChanged();
        GossipState state = daemon.state;
        List<DowningRules.Listed> listed = each(state.members())
                .mapToObj(world::member)
                .map(other -> new DowningRules.Listed(
                        other.id,
                        other.head ? world.heads : 0,
                        has(state.down(), other.number),
                        state.seniority(other.number)))
                .toList();
        List<DowningRules.Complaint> complaints = new ArrayList<>();
        each(state.members())
                .forEach(observer -> each(state.complaintsOf(observer))
                        .forEach(subject -> complaints.add(
                                new DowningRules.Complaint(world.member(observer).id, world.member(subject).id))));
        rules.viewChanged(listed, complaints, daemon.leads(), world.time.nowMs());
        planTick();
    }

    void paceChanged() {
        if (!pace.busy()) {
            after(STEP_MS, this::step);
        }
        pace.changed();
    }

    /** Pekko never tells a member that it is unreachable itself. */
    private long unreachable() {
        return daemon.state.unreachable() & ~bit(number);
    }

    private void step() {
        GossipState state = daemon.state;
        List<GossipPace.Effect> effects = pace.step(new GossipPace.Census(
                Long.bitCount(state.members()),
                Long.bitCount(state.up()),
                Long.bitCount(state.joining()),
                Long.bitCount(state.seen()),
                Long.bitCount(unreachable())));
        if (pace.busy()) {
            after(STEP_MS, this::step);
        }
        effects.forEach(daemon::perform);
    }

    private void round() {
        if (viewIsStale) {
            viewIsStale = false;
            GossipState state = daemon.state;
            long sound = state.up() & ~unreachable();
            heartbeats.viewChanged(each(state.members())
                    .mapToObj(world::member)
                    .map(other -> new Heartbeats.Listed(
                            other.id, other.head, has(sound, other.number), state.seniority(other.number)))
                    .toList());
        }
        each(talksTo).forEach(other -> heartbeats.sentTo(world.member(other).id));
        for (NodeId node : heartbeats.round()) {
            call(world.numberOf(node), () -> heartbeats.answered(node));
        }
        report();
        after(Heartbeats.ROUND_MS, this::round);
    }

    private void probe() {
        each(daemon.state.up() & ~bit(number))
                .forEach(other -> call(other, () -> heartbeats.answeredProbe(world.member(other).id)));
        after(world.probeMs, this::probe);
    }

    private void call(int to, Runnable answered) {
        send(to, other -> {
            other.heartbeats.called(id);
            other.report();
            other.send(number, _ -> {
                answered.run();
                report();
            });
        });
    }

    private void report() {
        long silent = 0;
        for (NodeId node : heartbeats.silent()) {
            silent |= bit(world.numberOf(node));
        }
        silent &= daemon.state.members();
        world.suspected(number, silent & ~daemon.state.complaintsOf(number));
        daemon.complain(silent);
    }

    private void planTick() {
        if (rules.busy() && !tickPlanned) {
            tickPlanned = true;
            after(DowningRules.TICK_MS, () -> {
                tickPlanned = false;
                rules.tick(world.time.nowMs()).forEach(this::perform);
                planTick();
            });
        }
    }

    private void perform(DowningRules.Effect effect) {
        switch (effect) {
            case DowningRules.Ping(NodeId node) ->
                send(world.numberOf(node), other -> other.send(number, _ -> ponged(node)));
            case DowningRules.Down(NodeId node, String reason) -> {
                world.declaredDown(number, world.numberOf(node), reason);
                daemon.down(world.numberOf(node));
            }
        }
    }

    private void ponged(NodeId from) {
        rules.answered(from, world.time.nowMs());
        rules.decide(world.time.nowMs()).forEach(this::perform);
    }
}
