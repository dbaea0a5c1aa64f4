package dev.troupe.internal.spi;

import org.jspecify.annotations.Nullable;

/** A parameter's value that a file lists as a number. It keeps its spelling: to a program, 3.10 need not be 3.1. */
public final class Numeral extends Number {
    private static final long serialVersionUID = 1;

    private final String text;

    /** Takes text that {@link #isOne}. */
    public Numeral(String text) {
        this.text = text;
    }

    /** Returns whether the text is a number as JSON may write it. */
    public static boolean isOne(String text) {
        return text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d{1,3})?")
                && Double.isFinite(Double.parseDouble(text));
    }

    @Override
    public int intValue() {
        return (int) doubleValue();
    }

    @Override
    public long longValue() {
        return (long) doubleValue();
    }

    @Override
    public float floatValue() {
        return (float) doubleValue();
    }

    @Override
    public double doubleValue() {
        return Double.parseDouble(text);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Numeral that && text.equals(that.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }
}
