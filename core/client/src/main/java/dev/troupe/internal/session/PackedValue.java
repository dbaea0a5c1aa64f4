package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

public final class PackedValue {
    private final Session session;
    private final List<Handle> handles;
    private final byte @Nullable [] bytes;
    private final Payload.@Nullable Stored stored;

    PackedValue(Session session, List<Handle> handles, byte @Nullable [] bytes, Payload.@Nullable Stored stored) {
        this.session = session;
        this.handles = handles;
        this.bytes = bytes;
        this.stored = stored;
    }

    /** Returns whether it is small and has no handles, so that {@link #payload()} needs no lock. */
    public boolean isPlain() {
        return bytes != null && handles.isEmpty();
    }

    boolean hasHandles() {
        return !handles.isEmpty();
    }

    boolean hasHandlesBeyondCluster() {
        return !handles.stream().allMatch(SessionCluster.class::isInstance);
    }

    /** Returns whether it has an actor, a pool or a group in it. */
    boolean hasHandlesBeyondRefs() {
        return !handles.stream()
                .allMatch(handle -> handle instanceof SessionCluster
                        || handle instanceof RefInstance
                        || handle instanceof EntitiesInstance
                        || handle instanceof EntityInstance);
    }

    Payload.@Nullable Stored stored() {
        return stored;
    }

    public boolean hasRefs() {
        return anchors().findAny().isPresent();
    }

    public int inlineBytes() {
        return bytes == null ? 0 : bytes.length;
    }

    /** Returns the payload. The session's lock must be held from here until the message is sent. */
    public Payload payload() {
        List<RefId> refs = handles.isEmpty()
                ? List.of()
                : anchors().map(session.refs::share).distinct().toList();
        return stored == null
                ? new Payload.Inline(requireNonNull(bytes), refs)
                : new Payload.Stored(stored.blob(), stored.size(), refs, stored.nodes());
    }

    private Stream<RefInstance<?>> anchors() {
        return handles.stream().flatMap(HandleTokens::anchorsOf);
    }

    /** Frees its bytes, as no message will name it after all. */
    public void abandon() {
        if (stored != null) {
            session.locked(() -> session.send(new FromProcess.Abandon(stored.blob())));
        }
    }
}
