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
     * @param revision counts the driver's changes to a container or a count that work changes too
     * @param lastReset the latest revision that took the place of a count, which a worker may not have been sent
     */
    @SuppressWarnings("ArrayRecordComponent") // Never changed or compared.
    public record Value(
            String path,
            byte[] encoding,
            List<Handle> handles,
            String digest,
            boolean direct,
            Mode mode,
            int revision,
            int lastReset) {
        Value(String path, byte[] encoding, List<Handle> handles, String digest, boolean direct, Mode mode) {
            this(path, encoding, handles, digest, direct, mode, 0, 0);
        }

        Value asDirect(boolean is) {
            return is == direct ? this : new Value(path, encoding, handles, digest, is, mode, revision, lastReset);
        }

        /** Says of a drawn value whether the function makes only log lines of it. */
        Value asLogged(boolean is) {
            return mode == (is ? Mode.DRAWN : Mode.LOGGED)
                    ? new Value(
                            path, encoding, handles, digest, direct, is ? Mode.LOGGED : Mode.DRAWN, revision, lastReset)
                    : this;
        }

        Value after(Value earlier) {
            return after(earlier, earlier.mode);
        }

        Value after(Value earlier, Mode how) {
            int next = earlier.revision + 1;
            return new Value(
                    path, encoding, handles, digest, direct, how, next, how == Mode.RESET ? next : earlier.lastReset);
        }
    }

    /** What a worker does with a value. Of a container, that is with the first that it gets. */
    public enum Mode {
        /** It assigns the field, or replaces the content of a final one. */
        SET,
        /** It adds to what work has put in a container that began empty. */
        ADD,
        /** It replaces what its own initializer has drawn, in a final field too. */
        DRAWN,
        /** It is no one field's, but shows which objects several have in common. */
        PATTERN,
        /** It is a system property, which another job's actor must have too. */
        PROPERTY,
        /** It is drawn, and goes only into log lines. So it is no part of a key, and another job's actor may have another. */
        LOGGED,
        /** It is a {@link JdkDefault}, which the path names. */
        DEFAULT,
        /** It is a later value of a count that work changes too, and the worker adds what the driver has added. */
        SUM,
        /** It is a later value of what work changes too, and takes the place of the worker's. */
        RESET
    }

    /** Returns the function in what may be one of these. */
    public static Object functionOf(Object sent) {
        return sent instanceof WithStatics with ? with.function : sent;
    }

    /** Returns each path followed by its value, for a key. */
    public List<@Nullable Object> pathsAndValues(ValueCodec codec) {
        List<@Nullable Object> all = new ArrayList<>();
        for (Value each : statics) {
            if (each.mode != Mode.LOGGED) {
                all.add(each.path);
                all.add(codec.decode(each.encoding));
            }
        }
        return all;
    }
}
