package dev.troupe.internal.tune.search;

import static java.lang.Math.PI;
import static java.lang.Math.cos;
import static java.lang.Math.pow;
import static java.lang.Math.sin;

import dev.troupe.tune.Params;
import dev.troupe.tune.Space;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** A function to minimize. */
record Landscape(String name, Space space, ToDoubleFunction<Params> loss) {
    /** What one coordinate adds to a sum. */
    interface Term {
        double of(int index, double x);
    }

    /** Returns functions that the standard six leave out: other kinds, more dimensions, and optima far from the centre. */
    static List<Landscape> others() {
        return List.of(
                box("ackley5s", 5, -32.768, 32.768, x -> ackley(shifted(x, 24))),
                box("rastrigin4s", 4, -5.12, 5.12, x -> rastrigin(shifted(x, 3.5))),
                box("styblinski5", 5, -5, 5, x -> sum(x, (_, v) -> pow(v, 4) - 16 * v * v + 5 * v) / 2),
                box("ellipsoid12", 12, -5, 5, x -> sum(shifted(x, 4), (i, v) -> pow(2, -i) * v * v)),
                box("corner6", 6, 0, 1, x -> sum(x, (_, v) -> v)),
                mixed(),
                conditional(),
                of(
                        "choices8",
                        8,
                        (space, name) -> space.choice(name, 0, 1, 2, 3, 4),
                        x -> sum(x, (i, v) -> (3 * v + i) % 5)),
                of(
                        "integers6",
                        6,
                        (space, name) -> space.integer(name, 0, 9),
                        x -> sum(x, (i, v) -> pow(v - (3 * i + 1) % 10, 2))),
                box("sphere20", 20, -5, 5, x -> sum(shifted(x, 4), (_, v) -> v * v)),
                box("michalewicz5", 5, 0, PI, x -> -sum(x, (i, v) -> sin(v) * pow(sin((i + 1) * v * v / PI), 20))),
                box("schwefel4", 4, -500, 500, x -> sum(x, (_, v) -> 418.9829 - v * sin(Math.sqrt(Math.abs(v))))),
                box("camel2", 2, -3, 3, x -> camel(x[0], x[1])),
                box("griewank8", 8, -600, 600, x -> griewank(shifted(x, 400))));
    }

    static Landscape box(String name, int dimensions, double low, double high, ToDoubleFunction<double[]> loss) {
        return of(name, dimensions, (space, axis) -> space.uniform(axis, low, high), loss);
    }

    private static Landscape of(
            String name,
            int dimensions,
            BiFunction<Space.Builder, String, Space.Builder> axis,
            ToDoubleFunction<double[]> loss) {
        Space.Builder space = Space.builder();
        for (int i = 0; i < dimensions; i++) {
            space = axis.apply(space, "x" + i);
        }
        return new Landscape(name, space.build(), point -> loss.applyAsDouble(coordinates(point)));
    }

    static double[] coordinates(Params point) {
        return point.asMap().keySet().stream().mapToDouble(point::getDouble).toArray();
    }

    private static Landscape mixed() {
        Space space = Space.builder()
                .logUniform("rate", 1e-6, 1)
                .integer("layers", 1, 8)
                .logInteger("width", 8, 1024)
                .quantized("dropout", 0, 0.9, 0.1)
                .choice("activation", 0, 1, 2, 3)
                .build();
        double[] penalties = {0.6, 0, 0.3, 1};
        return new Landscape(
                "mixed",
                space,
                point -> pow(Math.log10(point.getDouble("rate")) + 2 + 0.25 * point.getInt("layers"), 2)
                        + 0.1 * pow(point.getInt("layers") - 6, 2)
                        + 0.2 * pow(Math.log(point.getDouble("width") / 300), 2)
                        + 2 * pow(point.getDouble("dropout") - 0.2, 2)
                        + penalties[point.getInt("activation")]);
    }

    private static Landscape conditional() {
        Space.Builder rate = Space.builder().logUniform("rate", 1e-5, 1);
        Space space = Space.builder()
                .choice("model", "linear", "tree", "net")
                .uniform("share", 0, 1)
                .when("model", "linear", rate.build())
                .when("model", "tree", Space.builder().integer("depth", 1, 20).build())
                .when("model", "net", rate.uniform("decay", 0, 1).build())
                .build();
        return new Landscape(
                "conditional",
                space,
                point -> pow(point.getDouble("share") - 0.8, 2)
                        + switch (point.getString("model")) {
                            case "linear" -> 0.5 + 0.05 * pow(Math.log10(point.getDouble("rate")) + 2, 2);
                            case "tree" -> 0.3 + 0.01 * pow(point.getInt("depth") - 14, 2);
                            default ->
                                0.3 * pow(Math.log10(point.getDouble("rate")) + 4, 2)
                                        + 2 * pow(point.getDouble("decay") - 0.15, 2);
                        });
    }

    static double sum(double[] x, Term term) {
        return IntStream.range(0, x.length).mapToDouble(i -> term.of(i, x[i])).sum();
    }

    private static double[] shifted(double[] x, double reach) {
        return IntStream.range(0, x.length)
                .mapToDouble(i -> x[i] - reach * sin(2 * i + 1))
                .toArray();
    }

    static double ackley(double[] x) {
        return 20
                + Math.E
                - 20 * Math.exp(-0.2 * Math.sqrt(sum(x, (_, v) -> v * v) / x.length))
                - Math.exp(sum(x, (_, v) -> cos(2 * PI * v)) / x.length);
    }

    static double rastrigin(double[] x) {
        return sum(x, (_, v) -> 10 + v * v - 10 * cos(2 * PI * v));
    }

    private static double camel(double x, double y) {
        return (4 - 2.1 * x * x + pow(x, 4) / 3) * x * x + x * y + (4 * y * y - 4) * y * y;
    }

    private static double griewank(double[] x) {
        double product = IntStream.range(0, x.length)
                .mapToDouble(i -> cos(x[i] / Math.sqrt(i + 1)))
                .reduce(1, (a, b) -> a * b);
        return 1 + sum(x, (_, v) -> v * v) / 4000 - product;
    }

    @Override
    public String toString() {
        return name;
    }
}
