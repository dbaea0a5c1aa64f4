package dev.troupe.internal.document;

import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.nodes.ScalarNode;

/** YAML that is copied from a web page has no-break spaces in its layout. They count as spaces there, and stay in text. */
final class NoBreakSpaces {
    private static final char NO_BREAK = '\u00A0';
    private static final Pattern LAYOUT =
            Pattern.compile("(?m)^[ \u00A0-]++|(?<=[:,\\[{])[ \u00A0]++|(?<![ \u00A0])[ \u00A0]++(?=[#\\]}]|$)");

    /** For the parser. It has the length of the original. */
    final String spaced;

    private final int[] original;
    private final int[] changed;

    NoBreakSpaces(String text) {
        spaced = text.indexOf(NO_BREAK) < 0
                ? text
                : LAYOUT.matcher(text).replaceAll(found -> found.group().replace(NO_BREAK, ' '));
        original = spaced.equals(text) ? new int[0] : text.codePoints().toArray();
        changed = spaced.equals(text) ? original : spaced.codePoints().toArray();
    }

    /** Returns a scalar's value with the no-break spaces that it was written with. */
    String textOf(ScalarNode node) {
        if (original.length == 0) {
            return node.getValue();
        }
        int start = node.getStartMark().getIndex();
        int length = node.getEndMark().getIndex() - start;
        String written = new String(original, start, length);
        String parsed = new String(changed, start, length);
        StringJoiner lines = new StringJoiner("\n");
        int from = 0;
        for (String line : node.getValue().split("\n", -1)) {
            int at = from < 0 ? -1 : parsed.indexOf(line, from);
            from = at < 0 ? -1 : at + line.length();
            lines.add(at < 0 ? line : written.substring(at, from));
        }
        return lines.toString();
    }
}
