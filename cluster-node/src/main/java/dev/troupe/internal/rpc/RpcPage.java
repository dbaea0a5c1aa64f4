package dev.troupe.internal.rpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.operations.OperationException;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;

/** A page of a listing. Its token holds the place of its last row, so rows that come or go meanwhile shift no others. */
record RpcPage<T>(List<T> rows, String nextToken) {
    private static final int USUAL_ROWS = 100;

    /** With the longest command lines, this stays below the 4 MiB that clients take. */
    private static final int MOST_ROWS = 500;

    /**
     * @param kind keeps one listing's tokens from passing for another's
     * @param place is unique to a row, and gives the order
     */
    static <T> RpcPage<T> of(String kind, Stream<T> all, Function<T, String> place, int size, String token) {
        if (size < 0) {
            throw OperationException.invalid("page_size cannot be negative");
        }
        String after = token.isEmpty() ? "" : placeIn(token, kind + " ");
        List<T> rest = all.filter(row -> place.apply(row).compareTo(after) > 0)
                .sorted(Comparator.comparing(place))
                .toList();
        int most = size == 0 ? USUAL_ROWS : Math.min(size, MOST_ROWS);
        return rest.size() <= most
                ? new RpcPage<>(rest, "")
                : new RpcPage<>(
                        rest.subList(0, most),
                        Base64.getUrlEncoder()
                                .encodeToString((kind + " " + place.apply(rest.get(most - 1))).getBytes(UTF_8)));
    }

    private static String placeIn(String token, String prefix) {
        try {
            String text = new String(Base64.getUrlDecoder().decode(token), UTF_8);
            if (text.startsWith(prefix)) {
                return text.substring(prefix.length());
            }
        } catch (IllegalArgumentException _) {
            // It is refused like any other that is not ours.
        }
        throw OperationException.invalid("page_token must be a next_page_token of this listing");
    }
}
