package dev.troupe.internal.tune;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.fasterxml.jackson.databind.node.IntNode;
import dev.troupe.internal.tune.store.Recipe;
import dev.troupe.tune.Trainable;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class RecipesTest {
    private static Recipe capturing(Object value) {
        Trainable function = trial -> trial.report(Map.of("loss", (double) value.hashCode()));
        return Recipes.of(new ExperimentOptions(function), 1);
    }

    @Test
    void aChangeInACapturedObjectOrArrayIsAnEditAndAnEqualOneIsNone() {
        for (IntFunction<Object> capture : List.<IntFunction<Object>>of(
                IntNode::new, n -> new double[][] {{n}}, n -> Optional.of(BigDecimal.valueOf(n)))) {
            Recipe stored = capturing(capture.apply(1));

            assertEquals(Optional.empty(), capturing(capture.apply(1)).editsSince(stored));
            assertEquals(
                    Optional.of("the values that it captures"),
                    capturing(capture.apply(2)).editsSince(stored));
        }
    }
}
