package dev.troupe.it.simulator;

import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Question;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Reply;
import dev.troupe.it.simulator.SessionModel.Cell;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** One thread of user code. It has a hand of refs, and makes moves of the workload one after another. */
class Script {
    private static final int LARGEST_HAND = 12;

    final World world;
    final Dice dice;
    final SessionModel session;
    final List<Cell> hand = new ArrayList<>();

    /** The named and detached actors that it knows. Handles to the others are refs in its hand. */
    final List<Plan> named = new ArrayList<>();

    int callsMade;

    /** The ref that it waits for; null if it waits for none. */
    Fact awaited;

    private boolean over;

    Script(World world, SessionModel session) {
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

    final void sleep(long ms, Runnable next) {
        world.time.after(ms, unlessStopped(next));
    }

    final void ask(Question question, Consumer<Reply> then) {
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
    final List<Cell> some(int most, Predicate<Fact> test) {
        List<Cell> choices = hand.stream().filter(cell -> test.test(cell.fact)).toList();
        List<Cell> picked = new ArrayList<>();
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

    final void release(Cell cell) {
        hand.remove(cell);
        session.drop(cell);
    }

    /** Waits for a ref and reads it, as {@code Ref.get} does. Answers with its failure, or null. */
    final void get(Cell cell, Consumer<Failure> then) {
        awaited = cell.fact;
        Runnable again = () -> {
            blocked(false);
            get(cell, then);
        };
        switch (cell.outcome) {
            case null -> {
                blocked(true);
                session.listen(cell, unlessStopped(again));
            }
            case Failure failure -> {
                awaited = null;
                then.accept(failure);
            }
            case Payload payload ->
                session.read(cell.fact, payload, refs -> {
                    if (isRunning() && refs == null) {
                        blocked(true);
                        sleep(SessionModel.PAUSE_AFTER_MISS_MS, () -> {
                            session.doubt(cell, payload);
                            again.run();
                        });
                    } else if (isRunning()) {
                        awaited = null;
                        // Another thread may have replaced the outcome, and let go of the refs in this one.
                        take(payload.equals(cell.outcome) ? refs : List.of());
                        then.accept(null);
                    }
                });
        }
    }

    final void getAll(List<Cell> cells, Runnable then) {
        if (cells.isEmpty()) {
            then.run();
        } else {
            get(cells.getFirst(), _ -> getAll(cells.subList(1, cells.size()), then));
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

    /** Ends the script. Its refs go when the collector gets to them. */
    final void stop() {
        over = true;
        awaited = null;
        List<Cell> garbage = List.copyOf(hand);
        hand.clear();
        if (!garbage.isEmpty()) {
            world.time.after(dice.oneOf(0, 3, 500), () -> garbage.forEach(session::drop));
        }
    }
}
