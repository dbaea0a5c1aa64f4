package dev.troupe.internal.wire;

/** A part of the encoding of a message that is too large for one frame. */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared; a wrapper would cost a copy.
public record FrameFragment(byte[] bytes, boolean last) implements Message {
    @Override
    public int weight() {
        return 16 + bytes.length;
    }
}
