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
record DocumentElement(
        JsonToken kind,
        int line,
        String text,
        List<DocumentElement> items,
        Map<String, DocumentElement> entries,
        long size) {
    static DocumentElement scalar(JsonToken kind, int line, String text) {
        return new DocumentElement(kind, line, text, List.of(), Map.of(), 1);
    }

    static DocumentElement list(int line, List<DocumentElement> items) {
        return new DocumentElement(JsonToken.START_ARRAY, line, "", items, Map.of(), sizeOf(items));
    }

    static DocumentElement map(int line, Map<String, DocumentElement> entries) {
        return new DocumentElement(JsonToken.START_OBJECT, line, "", List.of(), entries, sizeOf(entries.values()));
    }

    private static long sizeOf(Collection<DocumentElement> parts) {
        return 1 + parts.stream().mapToLong(DocumentElement::size).sum();
    }

    DocumentElement at(int otherLine) {
        return new DocumentElement(kind, otherLine, text, items, entries, size);
    }
}
