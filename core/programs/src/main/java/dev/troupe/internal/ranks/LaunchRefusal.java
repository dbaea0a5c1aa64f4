package dev.troupe.internal.ranks;

import dev.troupe.internal.spi.Excerpt;

public final class LaunchRefusal extends IllegalArgumentException {
    private static final long serialVersionUID = 1;

    public enum Kind {
        HOSTFILE_MISSING,
        PARSE_ERROR,
        BAD_SLOTS,
        SLOTS_GIVEN_TWICE,
        MAX_SLOTS_BELOW_SLOTS,
        RANK_LINES,
        NO_HOSTS,
        HOST_NOT_IN_ALLOCATION,
        NOT_ENOUGH_SLOTS
    }

    private final Kind kind;

    LaunchRefusal(Kind kind, String message) {
        super(Excerpt.within(message));
        this.kind = kind;
    }

    public Kind kind() {
        return kind;
    }
}
