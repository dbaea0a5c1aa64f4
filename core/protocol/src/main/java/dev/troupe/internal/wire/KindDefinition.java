package dev.troupe.internal.wire;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a kind of entities runs. The class path is split as a {@link HostedActorSpec}'s is. */
@SuppressWarnings("ArrayRecordComponent") // Never changed; a wrapper would cost a copy.
public record KindDefinition(byte[] constructor, String site, Shape shape, List<String> hashes, List<String> paths) {

    public static KindDefinition of(JobRequest.DefineKind request, Code code) {
        return new KindDefinition(request.constructor(), request.site(), request.shape(), code.hashes(), code.paths());
    }

    public boolean isSameAs(KindDefinition other) {
        return codeHash() == other.codeHash()
                && Arrays.equals(constructor, other.constructor)
                && shape.equals(other.shape);
    }

    /** Compares what a program can change without a change to its code: the constructor with its static fields, and the system properties. */
    public boolean hasSettingsOf(KindDefinition other) {
        return Arrays.equals(constructor, other.constructor)
                && shape.profile()
                        .inheritedProperties()
                        .equals(other.shape.profile().inheritedProperties());
    }

    public long codeHash() {
        long hash = 0;
        for (char each : (hashes + "" + paths).toCharArray()) {
            hash = hash * 0x9E3779B97F4A7C15L + each;
        }
        return hash;
    }

    /** Returns the actor that hosts shards, on the named node or on any. It has a restart so that its crashes are told from its constructor's. */
    public HostedActorSpec host(String kind, RefId actor, @Nullable String node) {
        Constraints where = node == null
                ? shape.constraints()
                : new Constraints(shape.constraints().selectors(), node, false, null);
        ActorOptions options = new ActorOptions(shape.with(where).asIsolated(), 1, 0, 1, "entities " + kind, true, 0);
        return new HostedActorSpec(
                actor, RecordId.nameOfHost(kind), 0, options, constructor, site, hashes, paths, 0, null, null, null);
    }
}
