package dev.troupe.internal.tune.search;

import org.apache.commons.rng.UniformRandomProvider;
import org.apache.commons.rng.simple.RandomSource;

/** Turns seeds into generators. */
public final class Seeds {
    private Seeds() {}

    /** Returns one of a seed's many streams. Those of neighbouring seeds have nothing in common. */
    public static UniformRandomProvider stream(long seed, long number) {
        long scrambled = RandomSource.SPLIT_MIX_64.create(seed).nextLong();
        return RandomSource.XO_RO_SHI_RO_128_PP.create(scrambled + number);
    }
}
