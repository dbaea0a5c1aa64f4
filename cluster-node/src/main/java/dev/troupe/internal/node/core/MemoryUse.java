package dev.troupe.internal.node.core;

/**
 * How near the kernel is to killing something. File cache counts as available, and so does swap that may be used.
 *
 * @param scope what has the limit, such as "its machine"
 */
public record MemoryUse(String scope, long limitBytes, long availableBytes) {
    private static final long LARGEST_MARGIN_BYTES = 4L << 30;

    /** Returns how much must stay available, to cover what is taken between a reading and a worker's end. */
    public long marginBytes() {
        return Math.min(limitBytes / 20, LARGEST_MARGIN_BYTES);
    }

    /** Returns how much more may be taken. It is negative if memory is short. */
    public long slackBytes() {
        return availableBytes - marginBytes();
    }

    /** Returns whether memory is short, or will be in so many readings if it goes on falling as since the last. */
    public boolean runsOutWithin(int readings, MemoryUse last) {
        return slackBytes() < readings * Math.max(0, last.slackBytes() - slackBytes());
    }
}
