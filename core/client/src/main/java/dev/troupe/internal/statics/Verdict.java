package dev.troupe.internal.statics;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Where the driver's value of a field comes from.
 *
 * @param differs tests whether a value may be another than the initializer's
 * @param startsBlank whether the initializer is known to leave a container empty
 */
record Verdict(Origin origin, Predicate<@Nullable Object> differs, boolean startsBlank) {
    static final Verdict UNTOUCHED = new Verdict(Origin.INITIALIZER, _ -> false, false);

    enum Origin {
        /** Nothing else writes it in the driver. */
        INITIALIZER,
        /** Code that only the driver runs. */
        DRIVER,
        /** A method that work runs too, to which the driver gives the values, as with a registry. */
        GIVEN,
        /** Such a method, to which the driver gives more than the keys to make the values from. */
        SUPPLIED,
        /** Such a method, which draws the values or numbers them. */
        DRAWN,
        /** Such a method, which fills a container with what follows from the keys and the time, as a cache with expiry does. */
        STAMPED,
        /** Such a method, which fills a container with what follows from the keys. */
        MEMO,
        /** Such a method, which keeps a count or makes an object for its JVM. */
        OWN
    }
}
