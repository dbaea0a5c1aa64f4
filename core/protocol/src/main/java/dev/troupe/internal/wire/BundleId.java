package dev.troupe.internal.wire;

public record BundleId(GroupAddress group, int index) {
    /** As a constraint: whichever bundle has room. */
    public static final int ANY = -1;

    @Override
    public String toString() {
        return (index == ANY ? "" : "bundle " + index + " of ") + "group " + group;
    }
}
