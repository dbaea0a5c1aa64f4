package dev.troupe.internal.statics;

import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.ValueCodec;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A function, with the static fields that it needs. Heads store it as a constructor, so its name and parts are a format. */
public record WithStatics(List<Value> statics, Object function) {
    /**
     * What a {@link StaticPath} held in the driver. It is encoded apart, as only a worker's first task needs to decode it.
     *
     * @param handles those in it, which must live as long as the work does
     * @param direct whether another job's actor must have the same value
     */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    public record Value(String path, byte[] encoding, List<Handle> handles, String digest, boolean direct) {
        Value asDirect(boolean is) {
            return is == direct ? this : new Value(path, encoding, handles, digest, is);
        }
    }

    /** Returns the function in what may be one of these. */
    public static Object functionOf(Object sent) {
        return sent instanceof WithStatics with ? with.function : sent;
    }

    /** Returns each path followed by its value, for a key. */
    public List<@Nullable Object> pathsAndValues(ValueCodec codec) {
        List<@Nullable Object> all = new ArrayList<>();
        for (Value each : statics) {
            all.add(each.path);
            all.add(codec.decode(each.encoding));
        }
        return all;
    }
}
