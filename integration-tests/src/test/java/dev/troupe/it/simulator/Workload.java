package dev.troupe.it.simulator;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/** The moves that users' code can make. A feature joins by offering its own. */
final class Workload {
    /** Something that a script does. It runs {@code next} when the script may go on. */
    interface Move {
        void make(Script script, Runnable next);
    }

    private record Offer(Predicate<Script> allowed, Move move) {}

    private final Dice dice;
    private final List<Offer> offers = new ArrayList<>();
    private final List<Move> farewells = new ArrayList<>();
    private final List<Move> cleanUps = new ArrayList<>();

    Workload(Dice dice) {
        this.dice = dice;
    }

    /** Offers a move. Each seed leaves some moves out and favours others, so that rare mixtures come up. */
    void offer(int weight, Predicate<Script> allowed, Move move) {
        offers.addAll(Collections.nCopies(weight * dice.oneOf(0, 1, 1, 1, 3), new Offer(allowed, move)));
    }

    /** Adds what a tidy driver does last, to end what its job would otherwise keep until it finishes. */
    void onFarewell(Move move) {
        farewells.add(move);
    }

    /** Adds what one last job does, to end what outlives the job that made it. */
    void onCleanUp(Move move) {
        cleanUps.add(move);
    }

    Move pick(Script script) {
        for (int tries = offers.isEmpty() ? 0 : 8; tries > 0; tries--) {
            Offer offer = dice.pick(offers);
            if (offer.allowed.test(script)) {
                return offer.move;
            }
        }
        return (_, next) -> next.run();
    }

    void farewell(Script script, Runnable then) {
        makeAll(farewells, script, then);
    }

    void cleanUp(Script script, Runnable then) {
        makeAll(cleanUps, script, then);
    }

    private static void makeAll(List<Move> moves, Script script, Runnable then) {
        if (moves.isEmpty()) {
            then.run();
        } else {
            moves.getFirst().make(script, () -> makeAll(moves.subList(1, moves.size()), script, then));
        }
    }

    static boolean inDriver(Script script) {
        return script.run() == null;
    }

    static boolean mayStartWork(Script script) {
        return script.session.job.budget > 0 && (inDriver(script) || script.run().plan.depth < 2);
    }

    static boolean mayWait(Script script) {
        return inDriver(script) || script.run().plan.waits;
    }
}
