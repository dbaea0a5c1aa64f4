package dev.troupe.internal.codec;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import dev.troupe.internal.wire.Thrown;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

record ThrownReader(ValueCodec codec, Input input) {

    static Throwable revive(Thrown thrown, ValueCodec codec) {
        try {
            return new ThrownReader(codec, new Input(thrown.encoded())).readChain();
        } catch (RuntimeException | Error onlyTheSummary) {
            Throwable standIn = new RemoteException(thrown.types(), thrown.summary(), null);
            standIn.setStackTrace(new StackTraceElement[0]);
            return standIn;
        }
    }

    private Throwable readChain() {
        Throwable link = null;
        for (int left = input.readVarInt(true); left > 0; left--) {
            link = readLink(link);
        }
        return requireNonNull(link);
    }

    private Throwable readLink(@Nullable Throwable cause) {
        List<String> types = new ArrayList<>();
        for (int left = input.readVarInt(true); left > 0; left--) {
            types.add(input.readString());
        }
        String summary = input.readString();
        byte[] state = input.readBytes(input.readVarInt(true));
        Throwable link = state.length == 0 ? null : original(state, cause);
        if (link == null) {
            link = new RemoteException(List.copyOf(types), summary, cause);
        }
        link.setStackTrace(readStack());
        while (input.readBoolean()) {
            link.addSuppressed(readChain());
        }
        return link;
    }

    private @Nullable Throwable original(byte[] state, @Nullable Throwable cause) {
        try {
            Throwable link = (Throwable) requireNonNull(
                    codec.decodeLink(state, value -> value instanceof ThrownWriter.Placeholder ? cause : value));
            if (link.getCause() == null && cause != null) {
                link.initCause(cause);
            }
            // One that cannot be printed, perhaps for want of a transient field, would hide the failure.
            return link.toString() == null ? null : link;
        } catch (RuntimeException | Error e) {
            return null;
        }
    }

    private StackTraceElement[] readStack() {
        List<StackTraceElement> stack = new ArrayList<>();
        for (int left = input.readVarInt(true); left > 0; left--) {
            stack.add(new StackTraceElement(
                    null,
                    input.readString(),
                    null,
                    input.readString(),
                    input.readString(),
                    input.readString(),
                    input.readVarInt(false)));
        }
        return stack.toArray(new StackTraceElement[0]);
    }
}
