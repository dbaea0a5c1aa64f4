package dev.troupe.internal.document;

import com.fasterxml.jackson.core.JsonToken;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * A parsed value, with the line of its key. Anchors share their parts with their aliases.
 *
 * @param kind the value's token, or the first one of a list or a map
 * @param size how many values it would hold with its aliases written out
 */
record Element(JsonToken kind, int line, String text, List<Element> items, Map<String, Element> entries, long size) {
    static Element scalar(JsonToken kind, int line, String text) {
        return new Element(kind, line, text, List.of(), Map.of(), 1);
    }

    static Element list(int line, List<Element> items) {
        return new Element(JsonToken.START_ARRAY, line, "", items, Map.of(), sizeOf(items));
    }

    static Element map(int line, Map<String, Element> entries) {
        return new Element(JsonToken.START_OBJECT, line, "", List.of(), entries, sizeOf(entries.values()));
    }

    private static long sizeOf(Collection<Element> parts) {
        return 1 + parts.stream().mapToLong(Element::size).sum();
    }

    Element at(int otherLine) {
        return new Element(kind, otherLine, text, items, entries, size);
    }
}
