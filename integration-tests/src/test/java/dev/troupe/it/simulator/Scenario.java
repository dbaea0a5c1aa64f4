package dev.troupe.it.simulator;

/**
 * What a seed has picked.
 *
 * @param embedded one node, which no other can join and which does not fail
 * @param slowMs the longest that a late frame is delayed
 * @param faults how many processes, links and copies are lost while the storm lasts
 * @param tightLineage whether the bounds of lineage are so low that jobs reach them
 * @param misbehaviour how often a task throws, crashes its JVM, overruns or ignores interrupts
 * @param large how often a value or a function goes through the store
 * @param placement whether there are groups, GPUs, labels and priorities
 */
record Scenario(
        boolean embedded,
        int heads,
        int otherNodes,
        int jobs,
        int movesPerDriver,
        double loss,
        double repetition,
        double lateness,
        int slowMs,
        int faults,
        int stormMs,
        boolean tightLineage,
        double misbehaviour,
        double large,
        boolean placement) {
    static Scenario pick(Dice dice) {
        boolean embedded = dice.chance(0.1);
        return new Scenario(
                embedded,
                embedded ? 1 : dice.oneOf(1, 1, 3),
                embedded ? 0 : dice.between(1, 3),
                dice.oneOf(1, 1, 2, 3),
                dice.oneOf(6, 12, 20, 30),
                embedded ? 0 : dice.percent(0, 0, 2, 10, 25),
                dice.percent(0, 5, 20),
                dice.percent(0, 5, 20),
                dice.oneOf(30, 300, 3000),
                dice.oneOf(0, 1, 1, 2, 4, 8),
                dice.oneOf(500, 2000, 6000),
                dice.chance(0.15),
                dice.percent(0, 10, 30),
                dice.percent(5, 30, 70),
                dice.chance(0.6));
    }
}
