package dev.troupe.testkit;

import static org.junit.jupiter.api.Assertions.assertIterableEquals;

import dev.troupe.tune.Scheduler;
import dev.troupe.tune.Space;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * What every {@link Scheduler} must do, as tests. Extend it, and say how to make yours. The tests play whole experiments to
 * it, with no cluster, and each checks that it decides only about trials that it was told of, that it copies only from
 * another trial that has a checkpoint and keeps to the space, and that the experiment ends.
 */
public abstract class SchedulerContract {
    private static final List<Integer> TRIALS = List.of(1, 2, 7, 40);
    private static final List<Integer> SLOTS = List.of(1, 3, 40);

    /** Returns the scheduler under test. */
    protected abstract Scheduler scheduler();

    /** Returns the space of the experiments. */
    protected Space space() {
        return SampleSpaces.everyKind();
    }

    /** Returns how many iterations a trial has if nothing stops it. */
    protected int iterations() {
        return 30;
    }

    @Test
    public void experimentsEndAtAnySizeAndConcurrency() {
        playAll(Rehearsal.Trouble.NONE);
    }

    @Test
    public void experimentsEndThoughTrialsFailOrFinishEarly() {
        playAll(Rehearsal.Trouble.EARLY_ENDS);
    }

    @Test
    public void experimentsEndThoughLossesAreNaNOrInfinite() {
        playAll(Rehearsal.Trouble.WILD_LOSSES);
    }

    @Test
    public void experimentsEndThoughAllLossesAreEqual() {
        playAll(Rehearsal.Trouble.TIES);
    }

    @Test
    public void experimentsEndThoughNoTrialHasACheckpoint() {
        playAll(Rehearsal.Trouble.NO_CHECKPOINTS);
    }

    @Test
    public void aFinishedExperimentCanBeExtended() {
        Rehearsal rehearsal = rehearsal(scheduler(), Rehearsal.Trouble.NONE, 0);

        rehearsal.play(7, 3);
        rehearsal.play(20, 3);
    }

    @Test
    public void aNewScheduleThatHearsTheSameDecidesTheSame() {
        Scheduler scheduler = scheduler();
        for (Rehearsal.Trouble trouble : Rehearsal.Trouble.values()) {
            List<String> first = rehearsal(scheduler, trouble, 0).play(40, 5);

            assertIterableEquals(
                    first, rehearsal(scheduler, trouble, 0).play(40, 5), "a second schedule of one scheduler");
            assertIterableEquals(
                    first, rehearsal(scheduler(), trouble, 0).play(40, 5), "a schedule of a new scheduler");
        }
    }

    private void playAll(Rehearsal.Trouble trouble) {
        long seed = 0;
        for (int trials : TRIALS) {
            for (int slots : SLOTS) {
                rehearsal(scheduler(), trouble, seed++).play(trials, slots);
            }
        }
    }

    private Rehearsal rehearsal(Scheduler scheduler, Rehearsal.Trouble trouble, long seed) {
        return new Rehearsal(scheduler, space(), iterations(), trouble, seed);
    }
}
