package dev.troupe.internal.spi;

import java.util.UUID;

/** Tells a {@code WorkerLocal} from others. It is new in each run, so fingerprints leave it out. */
public record LocalId(long high, long low) {
    public static LocalId fresh() {
        UUID random = UUID.randomUUID();
        return new LocalId(random.getMostSignificantBits(), random.getLeastSignificantBits());
    }
}
