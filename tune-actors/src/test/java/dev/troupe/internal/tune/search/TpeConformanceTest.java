package dev.troupe.internal.tune.search;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.troupe.tune.Searchers;
import dev.troupe.tune.Space;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Holds TPE to Optuna's figures in {@code search-functions.json}. The property {@code troupe.cases} names its directory. */
@Tag("servers")
@EnabledIfSystemProperty(named = "troupe.cases", matches = ".+")
class TpeConformanceTest {
    @Test
    void theMedianIsAsGoodAsOptunasOnFiveOfSixAndNeverWorseThanItsThirdQuartile() throws IOException {
        Path file = Path.of(System.getProperty("troupe.cases"), "search-functions.json");
        JsonNode cases = new ObjectMapper().readTree(file.toFile()).get("cases");
        assertEquals(6, cases.size());
        List<String> behind = new ArrayList<>();
        for (JsonNode each : cases) {
            Landscape landscape = landscape(each);
            double[] optuna = numbers(each.get("optuna_tpe_best_of_100"));

            double median = Study.medianBest(Searchers::tpe, landscape, 0, 21);

            String figures = landscape + ": " + median + " against " + Arrays.toString(optuna);
            System.out.println(figures);
            assertTrue(median <= optuna[2], figures);
            if (median > optuna[1]) {
                behind.add(figures);
            }
        }
        assertTrue(behind.size() <= 1, behind.toString());
    }

    static Landscape landscape(JsonNode each) {
        String name = each.get("id").asText();
        ToDoubleFunction<double[]> loss = switch (name) {
            case "branin" -> x -> branin(x[0], x[1]);
            case "hartmann3", "hartmann6" -> x -> hartmann(each.get("constants"), x);
            case "ackley5" -> Landscape::ackley;
            case "rastrigin4" -> Landscape::rastrigin;
            case "rosenbrock5" ->
                x -> Landscape.sum(
                        Arrays.copyOf(x, x.length - 1),
                        (i, v) -> 100 * Math.pow(x[i + 1] - v * v, 2) + Math.pow(v - 1, 2));
            default -> throw new AssertionError("no formula for " + name);
        };
        assertEquals(each.at("/probe/f").asDouble(), loss.applyAsDouble(numbers(each.at("/probe/x"))), 1e-6, name);
        Space.Builder space = Space.builder();
        for (int i = 0; i < each.get("bounds").size(); i++) {
            double[] bounds = numbers(each.get("bounds").get(i));
            space = space.uniform("x" + i, bounds[0], bounds[1]);
        }
        return new Landscape(name, space.build(), point -> loss.applyAsDouble(Landscape.coordinates(point)));
    }

    private static double branin(double x, double y) {
        return Math.pow(y - 5.1 * x * x / (4 * Math.PI * Math.PI) + 5 * x / Math.PI - 6, 2)
                + 10 * (1 - 1 / (8 * Math.PI)) * Math.cos(x)
                + 10;
    }

    private static double hartmann(JsonNode constants, double[] x) {
        return -Landscape.sum(numbers(constants.get("alpha")), (i, alpha) -> {
            double[] steepness = numbers(constants.get("A").get(i));
            double[] centre = numbers(constants.get("P").get(i));
            return alpha * Math.exp(-Landscape.sum(x, (j, v) -> steepness[j] * Math.pow(v - centre[j], 2)));
        });
    }

    private static double[] numbers(JsonNode array) {
        return IntStream.range(0, array.size())
                .mapToDouble(i -> array.get(i).asDouble())
                .toArray();
    }
}
