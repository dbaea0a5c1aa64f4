package dev.troupe.internal.wire;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.ArrayList;
import java.util.List;

public final class Wire {
    /** Peers must have the same version; each transport checks it before it reads a message. */
    public static final int VERSION = 9;

    private static final WireFormat MESSAGE = WireFormats.of(Message.class);

    private Wire() {}

    public static void write(Output output, Message message) {
        MESSAGE.write(output, message);
    }

    /** Reads one message, or throws {@link WireException}. */
    public static Message read(Input input) {
        try {
            return (Message) requireNonNull(MESSAGE.read(input));
        } catch (RuntimeException e) {
            throw new WireException("a message is malformed: " + e, e);
        }
    }

    public static byte[] encode(List<? extends Message> messages) {
        Output output = new Output(Message.weightOf(messages) + 64, -1);
        messages.forEach(message -> write(output, message));
        return output.toBytes();
    }

    /** Makes a message the function or the result of a call. */
    public static Payload.Inline inline(Message message) {
        return new Payload.Inline(encode(List.of(message)), List.of());
    }

    public static Message messageIn(Payload.Inline payload) {
        return read(new Input(payload.bytes()));
    }

    /** Reads what {@link #encode} wrote, or throws {@link WireException}. */
    public static List<Message> decode(byte[] bytes, int offset, int length) {
        Input input = new Input(bytes, offset, length);
        List<Message> messages = new ArrayList<>();
        while (input.position() < input.limit()) {
            messages.add(read(input));
        }
        return messages;
    }

    /** Says what to do about a peer of another version. */
    public static String versionMismatch(String peer, int peerVersion) {
        return peer + " speaks Troupe protocol version " + peerVersion + ", but this process speaks version " + VERSION
                + "; use the same release of Troupe on both";
    }
}
