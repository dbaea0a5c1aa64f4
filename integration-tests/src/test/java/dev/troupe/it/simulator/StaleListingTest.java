package dev.troupe.it.simulator;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

/** An actor's record names a node that went while there was no ledger, as after {@code down} and {@code up}. */
class StaleListingTest {
    private final Stage stage = new Stage(1, 2, 2);

    @Test
    void aCallThatCannotHaveReachedTheActorWaitsForItsRestart() {
        Plan actor = Directed.actor(stage.driver(), 1, true, 1);
        stage.runUntil("the actor runs", () -> actor.starts == 1);
        stage.runFor(3000);
        NodeModel node = stage.nodeOf(actor);
        node.die();
        stage.world.membership.down(node);
        stage.world.membership.restartLedger();

        stage.await(Directed.call(stage.newJob(), actor, 0));

        assertEquals(2, actor.starts);
        Directed.kill(stage.driver(), actor);
        stage.runFor(3000);
        stage.finish();
    }
}
