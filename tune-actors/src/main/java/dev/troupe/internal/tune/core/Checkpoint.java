package dev.troupe.internal.tune.core;

/**
 * A checkpoint in a trial's folder.
 *
 * @param number counts the trial's checkpoints from zero, so that no name is used twice
 * @param iteration how many the trial has behind it when it starts from here
 * @param folder whether it was reported as a folder, or else as a value
 */
public record Checkpoint(int number, int iteration, boolean folder) {
    public static final String PREFIX = "checkpoint_";

    public String name() {
        return PREFIX + padded(number, 6);
    }

    static String padded(int number, int digits) {
        String text = Integer.toString(number);
        return "0".repeat(Math.max(0, digits - text.length())) + text;
    }
}
