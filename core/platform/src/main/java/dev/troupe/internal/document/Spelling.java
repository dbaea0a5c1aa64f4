package dev.troupe.internal.document;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

public final class Spelling {
    private Spelling() {}

    /** Returns the nearest of the words, if it is near enough to be worth suggesting. */
    static Optional<String> nearest(String written, Collection<String> words) {
        String bare = bare(written);
        return words.stream()
                // What is far longer than a word is not near it, and may be too long to compare.
                .filter(word -> bare.length() <= 2 * word.length() + 1)
                .filter(word -> distance(bare, bare(word)) <= Math.max(1, bare.length() / 3)
                        || (bare.length() >= 4 && bare(word).startsWith(bare)))
                .min(Comparator.comparingInt(word -> distance(bare, bare(word))));
    }

    /** Says what to write instead: the nearest of the words, or else any of them. */
    public static String advice(String written, Collection<String> words) {
        return advice(
                written, words, words.isEmpty() ? "there is none to choose" : "use one of " + String.join(", ", words));
    }

    public static String advice(String written, Collection<String> words, String otherwise) {
        return nearest(written, words).map(near -> "did you mean " + near + "?").orElse(otherwise);
    }

    static boolean isAnagram(String one, String other) {
        return Arrays.equals(
                bare(one).chars().sorted().toArray(),
                bare(other).chars().sorted().toArray());
    }

    static String bare(String word) {
        return word.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", "");
    }

    /** Counts the letters to add, drop, change or swap with their neighbour. */
    private static int distance(String from, String to) {
        int[][] edits = new int[from.length() + 1][to.length() + 1];
        for (int i = 0; i <= from.length(); i++) {
            for (int j = 0; j <= to.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int change = edits[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(change, 1 + Math.min(edits[i - 1][j], edits[i][j - 1]));
                if (i > 1
                        && j > 1
                        && from.charAt(i - 1) == to.charAt(j - 2)
                        && from.charAt(i - 2) == to.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[from.length()][to.length()];
    }
}
