package dev.troupe.internal.ranks;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands a list of hosts as Slurm and pdsh write one, such as {@code login,rack[1-2]n[01-04,09]}. */
final class HostRanges {
    static final int MOST_HOSTS = 100_000;

    /** Brackets with a colon in them hold an IPv6 address. */
    private static final Pattern BRACKETS = Pattern.compile("\\[([^\\[\\]:]*)]");

    private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");
    private static final Pattern SEPARATOR = Pattern.compile(",(?![^\\[\\]]*])");

    private HostRanges() {}

    /** Returns a word for each host, with whatever stood around its range, such as a user or a count. */
    static List<String> expand(String list, Predicate<String> isWholeName, String where) {
        List<String> words = new ArrayList<>();
        for (String item : SEPARATOR.split(list, -1)) {
            String word = item.strip();
            if (word.matches("\\d+")
                    && !words.isEmpty()
                    && !words.getLast().matches("\\d+")
                    && !isWholeName.test(word)) {
                throw refusal(
                        where,
                        "'" + word + "' in '" + list + "' may be a host or a count; write HOST:" + word
                                + " for that many slots");
            }
            words.addAll(isWholeName.test(word) ? List.of(word) : expandRanges(word, where));
            checkSize(words.size(), list, where);
        }
        return words;
    }

    private static List<String> expandRanges(String word, String where) {
        List<String> starts = List.of("");
        Matcher brackets = BRACKETS.matcher(word);
        int done = 0;
        while (brackets.find()) {
            String text = word.substring(done, brackets.start());
            List<String> numbers = numbers(brackets.group(1), word, where);
            checkSize((long) starts.size() * numbers.size(), word, where);
            starts = starts.stream()
                    .flatMap(start -> numbers.stream().map(number -> start + text + number))
                    .toList();
            done = brackets.end();
        }
        String end = word.substring(done);
        return starts.stream().map(start -> start + end).toList();
    }

    /** The first number of a range gives the width of all. */
    private static List<String> numbers(String ranges, String word, String where) {
        List<String> numbers = new ArrayList<>();
        for (String text : ranges.split(",", -1)) {
            Matcher range = RANGE.matcher(text.strip());
            if (!range.matches()) {
                throw refusal(where, "'" + word + "' has no range of numbers, such as node[01-04,09]");
            }
            int first = Integer.parseInt(range.group(1));
            int last = range.group(2) == null ? first : Integer.parseInt(range.group(2));
            if (last < first) {
                throw refusal(where, "the range " + text + " in '" + word + "' runs backwards");
            }
            checkSize(numbers.size() + (last - first + 1L), word, where);
            for (int number = first; number <= last; number++) {
                String digits = Integer.toString(number);
                numbers.add("0".repeat(Math.max(0, range.group(1).length() - digits.length())) + digits);
            }
        }
        return numbers;
    }

    private static void checkSize(long hosts, String word, String where) {
        if (hosts > MOST_HOSTS) {
            throw refusal(where, "'" + word + "' names more than " + MOST_HOSTS + " hosts");
        }
    }

    private static LaunchRefusal refusal(String where, String why) {
        return new LaunchRefusal(LaunchRefusal.Kind.PARSE_ERROR, where + why);
    }
}
