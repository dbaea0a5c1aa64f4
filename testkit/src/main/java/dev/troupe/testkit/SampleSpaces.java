package dev.troupe.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.Optional;

/** The spaces on which the contracts try a searcher or a scheduler. */
final class SampleSpaces {
    private SampleSpaces() {}

    /** Returns a space with every kind of parameter, and a name that differs between two branches. */
    static Space everyKind() {
        return Space.builder()
                .uniform("decay", -1, 1)
                .logUniform("rate", 1e-5, 1e-1)
                .integer("layers", 1, 8)
                .logInteger("width", 1, 1024)
                .quantized("dropout", 0.1, 0.65, 0.1)
                .quantized("batch", 16, 128, 16)
                .normal("bias", 3, 2)
                .grid("shuffle", true, false)
                .choice("optimizer", "sgd", "adam", "plain")
                .when(
                        "optimizer",
                        "sgd",
                        Space.builder().uniform("momentum", 0, 0.5).build())
                .when(
                        "optimizer",
                        "adam",
                        Space.builder()
                                .uniform("momentum", 0.8, 1)
                                .choice("warm", true, false)
                                .when(
                                        "warm",
                                        true,
                                        Space.builder().integer("steps", 1, 100).build())
                                .build())
                .build();
    }

    static Space onePoint() {
        return Space.builder()
                .uniform("real", 2, 2)
                .logInteger("whole", 3, 3)
                .choice("only", "one")
                .build();
    }

    static void assertFits(Space space, Params point) {
        assertEquals(Optional.empty(), Spaces.misfit(space, point), () -> point + " is not of the space");
    }
}
