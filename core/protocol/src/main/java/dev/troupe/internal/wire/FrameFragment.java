package dev.troupe.internal.wire;

@SuppressWarnings("ArrayRecordComponent") // Never changed or compared; a wrapper would cost a copy.
public record FrameFragment(byte[] bytes, boolean last) implements Message {
    @Override
    public int weight() {
        return 16 + bytes.length;
    }
}
