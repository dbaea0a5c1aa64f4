package dev.troupe.internal.tune.core;

import java.util.Optional;

/**
 * A checkpoint in a trial's folder.
 *
 * @param number counts the trial's checkpoints from zero, so that no name is used twice
 * @param iteration how many the trial has behind it when it starts from here
 * @param folder whether it was reported as a folder, or else as a value
 */
public record Checkpoint(int number, int iteration, boolean folder) {
    private static final String PREFIX = "checkpoint_";

    public String name() {
        return PREFIX + padded(number, 6);
    }

    /** Returns the number of the checkpoint that has this name, if it is one's. */
    public static Optional<Integer> numberIn(String name) {
        return name.matches(PREFIX + "\\d{6,9}")
                ? Optional.of(Integer.valueOf(name.substring(PREFIX.length())))
                : Optional.empty();
    }

    static String padded(int number, int digits) {
        String text = Integer.toString(number);
        return "0".repeat(Math.max(0, digits - text.length())) + text;
    }
}
