package dev.troupe.internal.wire;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What a node's host of libpmix and the launcher add to PMI-1. The host speaks for each rank that has connected, on that rank's
 * port, and begins and ends as a rank would. A request has an {@code id}, which its answer repeats. A text of any length goes
 * before a line, in {@link #DATA} lines.
 */
public final class PmixLines {
    public static final String DATA = "pmix_data";

    /** Asks for the nodes' names, the node of each rank, and the ranks of each program: three lists, between semicolons. */
    public static final String LAYOUT = "pmix_layout";

    /** All of a node's ranks in a fence have come. The text is its ranks, or {@link #ALL}, a semicolon and their data. */
    public static final String FENCE = "pmix_fence";

    /** Asks for the data of the {@code rank}. The launcher passes it on to that rank's host. */
    public static final String GET = "pmix_get";

    /** Has an {@code rc}. Data is in Base64, with a comma between that of two nodes. */
    public static final String ANSWER = "pmix_answer";

    /** The node cannot serve the rank. Its {@code why} follows the rank's name in a sentence, with tabs for blanks. */
    public static final String TROUBLE = "pmix_trouble";

    public static final String ALL = "all";

    /** The namespace of every host. */
    public static final String SERVER = "troupe-server";

    private static final int CHUNK = 4000;

    private PmixLines() {}

    /** It is a secret, as the id is. */
    public static String namespaceOf(int pmiId) {
        return "troupe-" + pmiId;
    }

    /** Returns whole lines. */
    public static List<String> of(String command, String text) {
        List<String> lines = new ArrayList<>();
        for (int at = 0; at < text.length(); at += CHUNK) {
            lines.add("cmd=" + DATA + " value=" + text.substring(at, Math.min(text.length(), at + CHUNK)) + "\n");
        }
        lines.add("cmd=" + command + "\n");
        return lines;
    }

    public static Map<String, String> wordsOf(String line) {
        Map<String, String> words = new HashMap<>();
        for (String word : line.strip().split(" +", -1)) {
            String[] halves = word.split("=", 2);
            words.putIfAbsent(halves[0], halves.length == 2 ? halves[1] : "");
        }
        return words;
    }
}
