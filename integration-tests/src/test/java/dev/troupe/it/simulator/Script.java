package dev.troupe.it.simulator;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One thread of user code. It has a hand of refs, and makes moves of the workload one after another. */
class Script {
    private static final int LARGEST_HAND = 12;

    final World world;
    final Dice dice;
    final SimulatedSession session;
    final List<SimulatedRef> hand = new ArrayList<>();

    /** The named and detached actors that it knows. Handles to the others are refs in its hand. */
    final List<Plan> named = new ArrayList<>();

    final Past past = new Past();

    int callsMade;

    /** The ref that it waits for; null if it waits for none. */
    Fact awaited;

    private boolean over;

    Script(World world, SimulatedSession session) {
        this.world = world;
        this.session = session;
        dice = world.dice;
    }

    /** Returns the run whose code this is, or null in a driver. */
    Run run() {
        return null;
    }

    boolean isRunning() {
        return !over && !session.ended;
    }

    void blocked(boolean blocked) {}

    /** Makes a continuation that is dropped if the script has been stopped meanwhile. */
    final Runnable unlessStopped(Runnable next) {
        return () -> {
            if (isRunning()) {
                next.run();
            }
        };
    }

    /** Sends as this script's code does, which now and then is on a thread that it has started. */
    final void send(FromProcess message) {
        session.send(message, run() == null || dice.chance(0.03) ? null : run().attempt);
    }

    final void sleep(long ms, Runnable next) {
        world.time.after(ms, unlessStopped(next));
    }

    final void ask(JobRequest question, Consumer<JobReply> then) {
        session.ask(question, reply -> sleep(0, () -> then.accept(reply)));
    }

    final void play(int moves, Runnable then) {
        if (moves == 0) {
            then.run();
            return;
        }
        int pauseMs = run() != null || dice.chance(0.6) ? 0 : dice.between(1, world.scenario.stormMs() / 4);
        world.workload.pick(this).make(this, () -> sleep(pauseMs, () -> play(moves - 1, then)));
    }

    /** Picks up to so many refs of the hand that pass a test. */
    final List<SimulatedRef> some(int most, Predicate<Fact> test) {
        List<SimulatedRef> choices =
                hand.stream().filter(ref -> test.test(ref.fact)).toList();
        List<SimulatedRef> picked = new ArrayList<>();
        for (int left = choices.isEmpty() ? 0 : most; left > 0; left--) {
            picked.add(dice.pick(choices));
        }
        return picked;
    }

    /** Takes up the refs inside a value that has been read. */
    final void take(List<RefId> refs) {
        for (int i = 0; i < refs.size() && hand.size() < LARGEST_HAND; i++) {
            hand.add(session.use(refs.get(i)));
        }
    }

    final void release(SimulatedRef ref) {
        hand.remove(ref);
        session.release(ref);
    }

    /** Waits for a ref and reads it, as {@code Ref.get} does. Answers with its failure, or null. */
    final void get(SimulatedRef ref, Consumer<Failure> then) {
        awaited = ref.fact;
        Runnable again = () -> {
            blocked(false);
            get(ref, then);
        };
        switch (ref.outcome()) {
            case null -> {
                blocked(true);
                session.table.listen(ref.cell(), unlessStopped(again));
                session.port.aboutToWait();
            }
            case Failure failure -> {
                awaited = null;
                then.accept(failure);
            }
            case Payload.Stored stored
            when stored.isAway() -> {
                session.table.invalidate(ref.cell(), stored);
                again.run();
            }
            case Payload payload ->
                session.read(ref.fact, payload, refs -> {
                    if (isRunning() && refs == null) {
                        blocked(true);
                        sleep(SimulatedSession.PAUSE_AFTER_MISS_MS, () -> {
                            session.table.invalidate(ref.cell(), payload);
                            again.run();
                        });
                    } else if (isRunning()) {
                        awaited = null;
                        take(refs);
                        if (ref.fact.madeBy != null && !ref.fact.large) {
                            past.add(ref.fact.madeBy.past);
                        }
                        then.accept(null);
                    }
                });
        }
    }

    final void getAll(List<SimulatedRef> refs, Runnable then) {
        if (refs.isEmpty()) {
            then.run();
        } else {
            get(refs.getFirst(), _ -> getAll(refs.subList(1, refs.size()), then));
        }
    }

    /** Makes a payload of a value, by way of the store if it is large. */
    final void pack(Value value, boolean large, Consumer<Payload> then) {
        if (!large) {
            then.accept(world.history.encode(value));
            return;
        }
        session.store(value, stored -> {
            if (isRunning()) {
                then.accept(stored);
            } else {
                session.send(new FromProcess.Abandon(stored.blob()));
            }
        });
    }

    final void halt() {
        over = true;
        awaited = null;
    }

    /** Ends the script. Its refs go when the collector gets to them. */
    final void stop() {
        halt();
        hand.forEach(session::discard);
        hand.clear();
    }
}
