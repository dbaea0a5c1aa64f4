package dev.troupe.internal.wire;

/** What a lease is good for. Any work of a shape can run on any lease of that shape. */
public record Shape(Amounts resources, boolean actor, Profile profile) {
    public Shape asIsolated() {
        return new Shape(resources, actor, profile.asIsolated());
    }
}
