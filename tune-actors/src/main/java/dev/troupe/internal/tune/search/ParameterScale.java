package dev.troupe.internal.tune.search;

import dev.troupe.tune.Parameter;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.Optional;
import org.apache.commons.statistics.distribution.NormalDistribution;

/** Lays a parameter's values along the positions from 0 to 1, so that a uniform position is a draw of the parameter. */
sealed interface ParameterScale {
    static ParameterScale of(Parameter parameter) {
        return switch (parameter.kind()) {
            case UNIFORM -> new Real(parameter.low(), parameter.high(), false);
            case LOG_UNIFORM -> new Real(parameter.low(), parameter.high(), true);
            case INTEGER -> new Whole((long) parameter.low(), (long) parameter.high(), false);
            case LOG_INTEGER -> new Whole((long) parameter.low(), (long) parameter.high(), true);
            case QUANTIZED -> Stepped.of(parameter.low(), parameter.high(), parameter.step());
            case NORMAL -> new Normal(parameter.mean(), parameter.deviation());
            case CHOICE, GRID -> new Listed(parameter.values());
        };
    }

    /** Returns the value at a position, or at the nearer end. */
    Object value(double position);

    /** Returns the position of a value that {@link #admit} gave. */
    double position(Object value);

    /** Returns the parameter's value that the given one stands for, as 1.0 for 1; nothing if there is none. */
    Optional<Object> admit(Object value);

    /** Returns how much of the scale one value takes at a position; zero if values are continuous. */
    default double width(double position) {
        return 0;
    }

    /** Says what the values are, to follow "which is not". */
    String describe();

    record Real(double low, double high, boolean logarithmic) implements ParameterScale {
        @Override
        public Double value(double position) {
            if (position <= 0 || position >= 1) {
                return position <= 0 ? low : high;
            }
            double warped = warp(low) + position * (warp(high) - warp(low));
            return Math.clamp(logarithmic ? StrictMath.exp(warped) : warped, low, Math.max(low, high));
        }

        @Override
        public double position(Object value) {
            double span = warp(high) - warp(low);
            return span == 0 ? 0.5 : (warp(((Number) value).doubleValue()) - warp(low)) / span;
        }

        private double warp(double value) {
            return logarithmic ? StrictMath.log(value) : value;
        }

        @Override
        public Optional<Object> admit(Object value) {
            return value instanceof Number number && number.doubleValue() >= low && number.doubleValue() <= high
                    ? Optional.of(number.doubleValue())
                    : Optional.empty();
        }

        @Override
        public String describe() {
            return "a number from " + low + " to " + high;
        }
    }

    /** A range of whole numbers, each of which takes the real numbers that round to it. */
    record Whole(long low, long high, boolean logarithmic) implements ParameterScale {
        private Real cover() {
            return new Real(low - 0.5, high + 0.5, logarithmic);
        }

        @Override
        public Long value(double position) {
            return Math.clamp(Math.round(cover().value(position)), low, high);
        }

        @Override
        public double position(Object value) {
            return cover().position(value);
        }

        @Override
        public double width(double position) {
            long value = value(position);
            return cover().position(value + 0.5) - cover().position(value - 0.5);
        }

        @Override
        public Optional<Object> admit(Object value) {
            return value instanceof Number number
                            && number.doubleValue() == Math.rint(number.doubleValue())
                            && number.longValue() >= low
                            && number.longValue() <= high
                    ? Optional.of(number.longValue())
                    : Optional.empty();
        }

        @Override
        public String describe() {
            return "a whole number from " + low + " to " + high;
        }
    }

    /** Equal steps, counted in decimal so that three steps of 0.1 are 0.3. */
    record Stepped(BigDecimal low, BigDecimal high, BigDecimal step, Whole steps, boolean whole)
            implements ParameterScale {
        /** The share of a step that is put down to rounding, as in a step of 1.0 / 3. */
        private static final double SLACK = 1e-9;

        static Stepped of(double low, double high, double step) {
            BigDecimal first = BigDecimal.valueOf(low);
            BigDecimal stride = BigDecimal.valueOf(step);

            boolean whole = low == Math.rint(low) && step == Math.rint(step) && Math.max(-low, high) < 0x1p63;
            BigDecimal end = BigDecimal.valueOf(high);
            BigDecimal slack = whole ? BigDecimal.ZERO : stride.multiply(BigDecimal.valueOf(SLACK));
            long last = end.subtract(first)
                    .add(slack)
                    .divide(stride, 0, RoundingMode.FLOOR)
                    .longValue();
            return new Stepped(first, end, stride, new Whole(0, last, false), whole);
        }

        private Number after(long count) {
            BigDecimal value = low.add(step.multiply(BigDecimal.valueOf(count))).min(high);
            if (whole) {
                return value.longValue();
            }
            return value.doubleValue();
        }

        private long nearest(Number value) {
            BigDecimal offset = new BigDecimal(value.toString()).subtract(low);
            BigDecimal count = offset.divide(step, 0, RoundingMode.HALF_EVEN);
            return count.max(BigDecimal.ZERO)
                    .min(BigDecimal.valueOf(steps.high()))
                    .longValue();
        }

        @Override
        public Number value(double position) {
            return after(steps.value(position));
        }

        @Override
        public double position(Object value) {
            return steps.position(nearest((Number) value));
        }

        @Override
        public double width(double position) {
            return steps.width(position);
        }

        @Override
        public Optional<Object> admit(Object value) {
            if (!(value instanceof Number number)) {
                return Optional.empty();
            }
            Number exact = after(nearest(number));
            double tolerance = Math.max(SLACK * step.doubleValue(), 2 * Math.ulp(exact.doubleValue()));
            return Math.abs(exact.doubleValue() - number.doubleValue()) <= tolerance
                    ? Optional.of(exact)
                    : Optional.empty();
        }

        @Override
        public String describe() {
            return "a number from " + after(0) + " to " + after(steps.high()) + " in steps of "
                    + step.stripTrailingZeros().toPlainString();
        }
    }

    /** All real numbers, at their quantiles. */
    record Normal(double mean, double deviation) implements ParameterScale {
        private static final NormalDistribution STANDARD = NormalDistribution.of(0, 1);

        /** Keeps the ends finite, at seven deviations. */
        private static final double TAIL = 1e-12;

        @Override
        public Double value(double position) {
            double score = STANDARD.inverseCumulativeProbability(Math.clamp(position, TAIL, 1 - TAIL));
            return Math.clamp(mean + deviation * score, -Double.MAX_VALUE, Double.MAX_VALUE);
        }

        @Override
        public double position(Object value) {
            return STANDARD.cumulativeProbability((((Number) value).doubleValue() - mean) / deviation);
        }

        @Override
        public Optional<Object> admit(Object value) {
            return value instanceof Number number ? Optional.of(number.doubleValue()) : Optional.empty();
        }

        @Override
        public String describe() {
            return "a number";
        }
    }

    /** The values of a choice or a grid. */
    record Listed(List<Object> values) implements ParameterScale {
        int index(double position) {
            return Math.clamp((long) (position * values.size()), 0, values.size() - 1);
        }

        @Override
        public Object value(double position) {
            return values.get(index(position));
        }

        @Override
        public double position(Object value) {
            return (values.indexOf(value) + 0.5) / values.size();
        }

        @Override
        public double width(double position) {
            return 1.0 / values.size();
        }

        @Override
        public Optional<Object> admit(Object value) {
            if (values.contains(value)) {
                return Optional.of(value);
            }
            return values.stream()
                    .filter(each -> each instanceof Number listed
                            && value instanceof Number given
                            && new BigDecimal(listed.toString()).compareTo(new BigDecimal(given.toString())) == 0)
                    .findFirst();
        }

        @Override
        public String describe() {
            return "one of " + values;
        }
    }
}
