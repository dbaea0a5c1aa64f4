package dev.troupe.internal.trial;

import static java.util.Objects.requireNonNull;

import dev.troupe.Blob;
import dev.troupe.internal.codec.ValueCodec;
import java.lang.invoke.MethodType;

public final class Checkpoints {
    private Checkpoints() {}

    /** Throws if a checkpoint is asked for in the form that it does not have. */
    public static void expect(boolean folder, boolean isFolder) {
        if (folder != isFolder) {
            throw new IllegalStateException(
                    isFolder
                            ? "the checkpoint is a folder; use checkpointDirectory()"
                            : "the checkpoint is a value; use checkpoint(type)");
        }
    }

    @SuppressWarnings("unchecked") // A primitive's class stands for its box, as in checkpoint(int.class).
    public static <T> T valueOf(Blob checkpoint, Class<T> type, ValueCodec codec) {
        Object value = requireNonNull(codec.decodeContent(checkpoint));
        if (!MethodType.methodType(type).wrap().returnType().isInstance(value)) {
            throw new IllegalStateException(
                    "the checkpoint is a " + value.getClass().getTypeName() + ", not a " + type.getTypeName());
        }
        return (T) value;
    }
}
