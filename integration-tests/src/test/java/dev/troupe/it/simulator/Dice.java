package dev.troupe.it.simulator;

import java.util.List;
import java.util.SplittableRandom;

/** The one source of chance in a simulation. */
final class Dice {
    private final SplittableRandom random;

    Dice(long seed) {
        random = new SplittableRandom(seed);
    }

    boolean chance(double probability) {
        return probability > 0 && random.nextDouble() < probability;
    }

    /** Both ends are included. */
    int between(int least, int most) {
        return random.nextInt(least, most + 1);
    }

    long bits() {
        return random.nextLong();
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    int oneOf(int... choices) {
        return choices[random.nextInt(choices.length)];
    }

    /** Picks one of the percentages, as a probability. */
    double percent(int... choices) {
        return oneOf(choices) / 100.0;
    }
}
