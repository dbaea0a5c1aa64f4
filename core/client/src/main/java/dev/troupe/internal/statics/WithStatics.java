package dev.troupe.internal.statics;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A function, with the static fields that it needs. Heads store it as a constructor, so its name and parts are a format. */
public record WithStatics(List<Value> statics, Object function) {
    /**
     * What a {@link StaticPath} held in the driver.
     *
     * @param digest of the value as the driver first sent it
     * @param direct whether the function itself reads it, and not only the methods of objects
     */
    public record Value(String path, @Nullable Object value, String digest, boolean direct) {}

    /** Returns the function in what may be one of these. */
    public static Object functionOf(Object sent) {
        return sent instanceof WithStatics with ? with.function : sent;
    }
}
