package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import dev.troupe.SerializationException;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.HandleFormat;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** How refs, actor handles, pools, groups and the cluster are written inside a value. */
final class HandleTokens implements HandleFormat {
    private static final int CLUSTER = 0;
    private static final int REF = 1;
    private static final int ACTOR = 2;
    private static final int POOL = 3;
    private static final int JOBLESS = 4;
    private static final int GROUP = 5;
    private static final int BUNDLE = 6;
    private static final int ENTITIES = 7;
    private static final int ENTITY = 8;
    private static final int STREAM = 9;

    private final Session session;

    HandleTokens(Session session) {
        this.session = session;
    }

    /** Returns the counted refs that keep a handle's object or actors alive. */
    static Stream<RefInstance<?>> anchorsOf(Handle handle) {
        return switch (handle) {
            case RefInstance<?> ref -> !ref.session.hasJob() ? Stream.empty() : Stream.of(ref);
            case ActorInstance<?> actor -> Stream.ofNullable(actor.anchor);
            case PoolInstance<?> pool -> pool.members().stream().flatMap(HandleTokens::anchorsOf);
            case StreamInstance<?> stream -> Stream.of(stream.anchor);
            default -> Stream.empty();
        };
    }

    @Override
    public void write(Handle handle, Output output) {
        switch (handle) {
            case RefInstance<?> ref
            when !ref.session.hasJob() -> {
                output.writeByte(JOBLESS);
                EmptyAllRef.write((Payload.Gathered) requireNonNull(ref.cell().outcome()), output);
            }
            case RefInstance<?> ref -> {
                if (!ref.session.equals(session)) {
                    throw new SerializationException(ref.belongsElsewhere(session));
                }
                output.writeByte(REF);
                writeId(ref.cell().id, output);
            }
            case ActorInstance<?> actor -> {
                if (actor.anchor != null && !actor.session.equals(session)) {
                    throw new SerializationException(
                            "actor " + actor.id() + " has no name, so only its own job can call it; give it one");
                }
                output.writeByte(ACTOR);
                writeId(actor.address.id(), output);
                output.writeString(actor.address.name());
            }
            case PoolInstance<?> pool -> {
                output.writeByte(POOL);
                var members = pool.members();
                output.writeVarInt(members.size(), true);
                members.forEach(member -> write(member, output));
            }
            case GroupInstance group -> {
                output.writeByte(GROUP);
                writeId(group.address.id(), output);
                output.writeString(group.address.name());
                output.writeVarInt(group.size, true);
            }
            case GroupInstance.Part bundle -> {
                output.writeByte(BUNDLE);
                write(bundle.group(), output);
                output.writeVarInt(bundle.index(), true);
            }
            case EntitiesInstance<?> all -> {
                output.writeByte(ENTITIES);
                output.writeString(all.kind());
            }
            case EntityInstance<?> one -> {
                output.writeByte(ENTITY);
                output.writeString(one.kind());
                output.writeString(one.key());
            }
            case StreamInstance<?> stream -> {
                StreamInstance.Place place = stream.place;
                output.writeByte(STREAM);
                write(stream.anchor, output);
                output.writeVarLong(place.index(), true);
                output.writeLong(place.digest());
            }
            case SessionCluster _ -> output.writeByte(CLUSTER);
            default ->
                throw new SerializationException("a builder cannot travel; make it inside the task, from the cluster");
        }
    }

    private static void writeId(RefId id, Output output) {
        output.writeLong(id.job());
        output.writeLong(id.origin());
        output.writeVarLong(id.number(), true);
    }

    @Override
    public Handle read(Input input) {
        return switch (input.readByte()) {
            case REF -> instanceOf(readId(input));
            case JOBLESS -> EmptyAllRef.gather(EmptyAllRef.read(input).parts());
            case ACTOR -> {
                ActorAddress address = new ActorAddress(readId(input), input.readString());
                yield new ActorInstance<>(session, address, address.name() == null ? instanceOf(address.id()) : null);
            }
            case GROUP ->
                new GroupInstance(session, new GroupAddress(readId(input), input.readString()), input.readVarInt(true));
            case BUNDLE -> new GroupInstance.Part((GroupInstance) read(input), input.readVarInt(true));
            case ENTITIES -> new EntitiesInstance<>(session, input.readString());
            case ENTITY -> new EntityInstance<>(session, input.readString(), input.readString());
            case STREAM ->
                new StreamInstance<>(
                        (RefInstance<?>) read(input),
                        new StreamInstance.Place(input.readVarLong(true), input.readLong()),
                        false);
            case POOL -> {
                List<ActorInstance<Object>> members = new ArrayList<>();
                for (int left = input.readVarInt(true); left > 0; left--) {
                    @SuppressWarnings("unchecked")
                    ActorInstance<Object> member = (ActorInstance<Object>) read(input);
                    members.add(member);
                }
                yield new PoolInstance<>(new PoolActors<>(members, null, members.size()));
            }
            default -> (Handle) session.cluster();
        };
    }

    private RefInstance<?> instanceOf(RefId id) {
        return session.compute(() -> session.refs.instanceOf(id));
    }

    private static RefId readId(Input input) {
        return new RefId(input.readLong(), input.readLong(), input.readVarLong(true));
    }
}
