package dev.troupe.tune;

import dev.troupe.internal.spi.Excerpt;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parameters that an experiment searches. Immutable. */
public final class Space {
    static final Space EMPTY = new Space(List.of());

    private final List<Parameter> parameters;

    private Space(List<Parameter> parameters) {
        this.parameters = parameters;
    }

    public static Builder builder() {
        return new Builder(List.of());
    }

    /** Returns the parameters that every point has, in order. See {@link Parameter#dependents} for the others. */
    public List<Parameter> parameters() {
        return parameters;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Space that && parameters.equals(that.parameters);
    }

    @Override
    public int hashCode() {
        return parameters.hashCode();
    }

    @Override
    public String toString() {
        return parameters.toString();
    }

    /**
     * Immutable: each method returns a new builder, and throws {@link IllegalArgumentException} for a name that is taken or
     * a range that makes no sense. Ranges include both ends.
     */
    public static final class Builder {
        // Beyond this a double cannot tell whole numbers apart.
        private static final long LARGEST_WHOLE = 1L << 53;

        private final List<Parameter> parameters;

        private Builder(List<Parameter> parameters) {
            this.parameters = parameters;
        }

        public Builder uniform(String name, double low, double high) {
            return ranged(name, Parameter.Kind.UNIFORM, range(name, low, high));
        }

        /** Adds a positive number whose logarithm is uniform. */
        public Builder logUniform(String name, double low, double high) {
            require(low > 0, name, "is on a log scale, so its range must be above 0, but starts at " + low);
            return ranged(name, Parameter.Kind.LOG_UNIFORM, range(name, low, high));
        }

        public Builder integer(String name, long low, long high) {
            return ranged(name, Parameter.Kind.INTEGER, wholeRange(name, low, high));
        }

        /** Adds a positive whole number whose logarithm is about uniform. */
        public Builder logInteger(String name, long low, long high) {
            require(low > 0, name, "is on a log scale, so its range must be above 0, but starts at " + low);
            return ranged(name, Parameter.Kind.LOG_INTEGER, wholeRange(name, low, high));
        }

        /** Adds one of {@code low}, {@code low + step} and so on, up to {@code high}. If both are whole, so are its values. */
        public Builder quantized(String name, double low, double high, double step) {
            require(step > 0 && Double.isFinite(step), name, "needs a step above 0, but has " + step);
            Map<String, Double> numbers = range(name, low, high);
            require((high - low) / step <= (double) LARGEST_WHOLE, name, "has too many steps of " + step);
            numbers.put("step", step);
            return ranged(name, Parameter.Kind.QUANTIZED, numbers);
        }

        public Builder normal(String name, double mean, double deviation) {
            require(Double.isFinite(mean), name, "needs a finite mean, but has " + mean);
            require(
                    deviation > 0 && Double.isFinite(deviation),
                    name,
                    "needs a deviation above 0, but has " + deviation);
            Map<String, Double> numbers = new LinkedHashMap<>();
            numbers.put("mean", mean);
            numbers.put("deviation", deviation);
            return ranged(name, Parameter.Kind.NORMAL, numbers);
        }

        /** Adds one of the values, which the searcher picks. See {@link Params} for their types. */
        public Builder choice(String name, Object... values) {
            return listed(name, Parameter.Kind.CHOICE, values);
        }

        /** Adds values that are each to be tried, in every combination with those of the other grids. */
        public Builder grid(String name, Object... values) {
            return listed(name, Parameter.Kind.GRID, values);
        }

        /**
         * Adds parameters that exist only when an earlier choice or grid has the given value. Under different values of
         * one parameter, a name may be used again.
         */
        public Builder when(String name, Object value, Space dependents) {
            Object plain = Params.plain(name, value);
            Parameter parent = parameters.stream()
                    .filter(each -> each.name().equals(name))
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException("there is no parameter " + Excerpt.of(name)
                            + " to depend on; add it as a choice or a grid first"));
            require(!parent.values().isEmpty(), name, "is no choice or grid, so nothing can depend on it");
            require(
                    parent.values().contains(plain),
                    name,
                    "is never " + Excerpt.of(plain) + ", only one of " + Excerpt.of(parent.values()));
            List<Parameter> branch = Stream.concat(
                            parent.dependents(plain).parameters.stream(), dependents.parameters.stream())
                    .toList();
            Parameter changed = parent.with(plain, new Space(branch));
            return checked(parameters.stream()
                    .map(each -> each.name().equals(name) ? changed : each)
                    .toList());
        }

        public Space build() {
            return new Space(parameters);
        }

        private static Map<String, Double> wholeRange(String name, long low, long high) {
            require(low >= -LARGEST_WHOLE && high <= LARGEST_WHOLE, name, "must lie between -2^53 and 2^53");
            require(low <= high, name, "has a range from " + low + " to " + high + "; put the lower end first");
            return range(name, (double) low, (double) high);
        }

        private static Map<String, Double> range(String name, double low, double high) {
            require(Double.isFinite(high - low), name, "needs a finite range, but has " + low + " to " + high);
            require(low <= high, name, "has a range from " + low + " to " + high + "; put the lower end first");
            Map<String, Double> numbers = new LinkedHashMap<>();
            numbers.put("low", low);
            numbers.put("high", high);
            return numbers;
        }

        private Builder ranged(String name, Parameter.Kind kind, Map<String, Double> numbers) {
            return add(new Parameter(name, kind, numbers, List.of(), Map.of()));
        }

        private Builder listed(String name, Parameter.Kind kind, Object[] values) {
            List<Object> plain =
                    Stream.of(values).map(each -> Params.plain(name, each)).toList();
            require(!plain.isEmpty(), name, "needs at least one value");
            require(Set.copyOf(plain).size() == plain.size(), name, "has a value twice in " + Excerpt.of(plain));
            return add(new Parameter(name, kind, Map.of(), plain, Map.of()));
        }

        private Builder add(Parameter parameter) {
            if (parameter.name().isBlank()) {
                throw new IllegalArgumentException("a parameter needs a name");
            }
            return checked(
                    Stream.concat(parameters.stream(), Stream.of(parameter)).toList());
        }

        private static Builder checked(List<Parameter> parameters) {
            distinctNames(parameters);
            return new Builder(parameters);
        }

        /** Returns all names, having checked that no point could have one twice. */
        private static Set<String> distinctNames(List<Parameter> parameters) {
            Set<String> names = new HashSet<>();
            for (Parameter parameter : parameters) {
                Set<String> below = new TreeSet<>();
                parameter
                        .values()
                        .forEach(value -> below.addAll(distinctNames(parameter.dependents(value).parameters)));
                Stream.concat(Stream.of(parameter.name()), below.stream())
                        .forEach(name -> require(names.add(name), name, "is in the space twice"));
            }
            return names;
        }

        private static void require(boolean holds, String name, String otherwise) {
            if (!holds) {
                throw new IllegalArgumentException("the parameter " + Excerpt.of(name) + " " + otherwise);
            }
        }
    }
}
