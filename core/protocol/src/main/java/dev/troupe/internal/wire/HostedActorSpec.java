package dev.troupe.internal.wire;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * All that it takes to start one incarnation of a detached actor, whose creator may be long gone.
 *
 * @param moves how many of its incarnations a drain has ended, which use up no restart
 * @param state what it saved last; null if it never has, or that is large
 * @param largeState where its last job had a large state, which the heads keep until this incarnation is constructed
 * @param hashes its class path, as shipped
 * @param paths its class path on an embedded cluster, where nothing is shipped
 * @param creator that of the job that spawned it, if that is known
 */
@SuppressWarnings("ArrayRecordComponent") // Never changed or compared; a wrapper would cost a copy.
public record HostedActorSpec(
        RefId actor,
        String name,
        int incarnation,
        ActorOptions options,
        byte[] constructor,
        String site,
        List<String> hashes,
        List<String> paths,
        int moves,
        byte @Nullable [] state,
        @Nullable LargeState largeState,
        @Nullable JobOrigin creator) {
    public record LargeState(BlobId blob, long size, List<NodeId> nodes) {}

    /** The most that is journaled of a constructor, or of a saved state. */
    public static final int MOST_BYTES = 3 << 20;

    public static HostedActorSpec of(
            RefId actor,
            String name,
            ActorOptions options,
            byte[] constructor,
            String site,
            Code code,
            @Nullable JobOrigin creator) {
        return new HostedActorSpec(
                actor, name, 0, options, constructor, site, code.hashes(), code.paths(), 0, null, null, creator);
    }

    public Code code() {
        return new Code(Stream.<Code.Entry>concat(
                        hashes.stream().map(Code.Shipped::new), paths.stream().map(Code.Local::new))
                .toList());
    }

    public @Nullable Payload saved() {
        if (largeState != null) {
            return new Payload.Stored(largeState.blob, largeState.size, List.of(), largeState.nodes);
        }
        return state == null ? null : new Payload.Inline(state, List.of());
    }

    public HostedActorSpec next(@Nullable Payload saved, boolean free) {
        return with(incarnation + 1, moves + (free ? 1 : 0), saved);
    }

    /** Returns this incarnation with another's constructor, code, folder and system properties. */
    public HostedActorSpec withCodeOf(HostedActorSpec other) {
        return new HostedActorSpec(
                actor,
                name,
                incarnation,
                optionsWith(options.shape()
                        .with(options.shape()
                                .profile()
                                .inheritingFrom(other.options.shape().profile()))),
                other.constructor,
                other.site,
                other.hashes,
                other.paths,
                moves,
                state,
                largeState,
                creator);
    }

    /** Returns this incarnation in a JVM of its own. */
    public HostedActorSpec apart() {
        return new HostedActorSpec(
                actor,
                name,
                incarnation,
                optionsWith(options.shape().asIsolated()),
                constructor,
                site,
                hashes,
                paths,
                moves,
                state,
                largeState,
                creator);
    }

    private ActorOptions optionsWith(Shape shape) {
        return new ActorOptions(
                shape,
                options.restarts(),
                options.callRetries(),
                options.concurrency(),
                options.name(),
                true,
                options.priority());
    }

    public HostedActorSpec readingFrom(BlobId copy, long size, List<NodeId> heads) {
        return with(incarnation, moves, new Payload.Stored(copy, size, List.of(), heads));
    }

    /** The actor has been constructed, so a large state is let go. */
    public HostedActorSpec constructed() {
        return largeState == null ? this : with(incarnation, moves, null);
    }

    private HostedActorSpec with(int number, int uncharged, @Nullable Payload saved) {
        return new HostedActorSpec(
                actor,
                name,
                number,
                options,
                constructor,
                site,
                hashes,
                paths,
                uncharged,
                saved instanceof Payload.Inline inline ? inline.bytes() : null,
                saved instanceof Payload.Stored stored
                        ? new LargeState(stored.blob(), stored.size(), stored.nodes())
                        : null,
                creator);
    }

    public int weight() {
        return 256 + constructor.length + (state == null ? 0 : state.length) + 128 * (hashes.size() + paths.size());
    }
}
