package dev.troupe.internal.codec;

import java.lang.invoke.SerializedLambda;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A value as a digest should see it: bytes that are the same for equal values in any JVM, and the code that it holds.
 *
 * @param bytes cannot be decoded
 * @param classes those of its objects, and those that it has as values
 * @param texts its strings and paths that could name a file; one more than {@link #MOST_TEXTS} if there are more
 */
public record Fingerprint(Encoded bytes, Set<Class<?>> classes, List<SerializedLambda> lambdas, Set<String> texts) {
    public static final int MOST_TEXTS = 256;

    static Fingerprint of(@Nullable Object value, ClassFinder classes, HandleFormat handles) {
        Object[] whole = {value};
        QuietKryo.prepare();
        try {
            return ValueCodec.atAnyDepth(null, (_, writing) -> write(whole, writing, classes, handles));
        } catch (RuntimeException | LinkageError | StackOverflowError e) {
            throw NotEncodableException.of(whole, e).toException();
        }
    }

    private static Fingerprint write(Object value, WriteContext writing, ClassFinder classes, HandleFormat handles) {
        while (true) {
            int omissions = writing.omissions();
            try {
                return new CanonicalGraph(classes, handles).fingerprintOf(value, writing);
            } catch (RuntimeException e) {
                if (writing.omissions() == omissions) {
                    throw e;
                }
                writing.startAgain();
            }
        }
    }
}
