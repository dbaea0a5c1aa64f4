package dev.troupe.internal.session;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.internal.codec.Fingerprint;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.HandleFormat;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.stream.Stream;

/** Writes handles into a fingerprint without their ids, which differ from one job to the next. */
public final class HandlePrints implements HandleFormat {
    @Override
    public void write(Handle handle, Output output) {
        output.writeString(
                switch (handle) {
                    case RefInstance<?> ref -> ref.session.hasJob() ? "ref" : "all of " + ref.get();
                    case ActorInstance<?> actor -> "actor " + actor.address.name();
                    case PoolInstance<?> pool ->
                        "pool "
                                + pool.members().stream()
                                        .map(member -> member.address.name())
                                        .toList();
                    case GroupInstance group -> "group " + group.size + " " + group.address.name();
                    case GroupInstance.Part bundle ->
                        "bundle " + bundle.index() + " "
                                + bundle.group().address.name();
                    case EntitiesInstance<?> all -> "entities " + all.kind();
                    case EntityInstance<?> one -> "entity " + one.kind() + "\n" + one.key();
                    case StreamInstance<?> stream -> "stream " + stream.place.index();
                    default -> "cluster";
                });
    }

    @Override
    public Handle read(Input input) {
        throw new UnsupportedOperationException("a fingerprint is never read");
    }

    /** Returns the refs and unnamed actors of a value that was decoded only for its fingerprint, in order, and lets go of them. */
    public static List<RefId> takeRefs(Fingerprint print) {
        List<RefInstance<?>> anchors = print.bytes().handles().stream()
                .flatMap(HandleTokens::anchorsOf)
                .toList();
        List<RefId> ids = anchors.stream().map(anchor -> anchor.cell().id).toList();
        anchors.forEach(RefInstance::release);
        return ids;
    }

    public static List<RefId> namedActorsIn(Fingerprint print) {
        return print.bytes().handles().stream()
                .<Handle>flatMap(
                        handle -> handle instanceof PoolInstance<?> pool ? pool.members().stream() : Stream.of(handle))
                .flatMap(handle -> handle instanceof ActorInstance<?> actor && actor.anchor == null
                        ? Stream.of(actor.address.id())
                        : Stream.empty())
                .toList();
    }
}
