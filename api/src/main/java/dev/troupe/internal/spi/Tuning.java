package dev.troupe.internal.spi;

import dev.troupe.tune.Experiment;
import dev.troupe.tune.Trainable;

/** What stands behind the static methods of {@code dev.troupe.tune}. */
public interface Tuning {
    static Tuning get() {
        return Services.find(Tuning.class, "dev.troupe:troupe-runtime");
    }

    Experiment experiment(Trainable function);
}
