package dev.troupe.internal.spi;

import dev.troupe.tune.Experiment;
import dev.troupe.tune.Trainable;

/** What stands behind the static methods of {@code dev.troupe.tune}. */
public interface ExperimentFactory {
    static ExperimentFactory get() {
        return Services.find(ExperimentFactory.class, "dev.troupe:troupe-runtime");
    }

    Experiment experiment(Trainable function);
}
