package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.Entities;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.spi.Excerpt;
import dev.troupe.internal.state.StateFormat;
import dev.troupe.internal.statics.SentStatics;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ShardReport;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What callers and hosts of entities need of their session. */
public final class EntityClient {
    private static final int LONGEST_TEXT = 1024;

    /** An entity's turn, whose calls to other entities must outlast its JVM. */
    public interface NestedCaller {
        byte[] encode(Object function);

        <R extends @Nullable Object> Ref<R> call(EntityCall call, @Nullable Object function, String site);
    }

    public record Sent<R extends @Nullable Object>(RefId id, Ref<R> ref) {}

    private static volatile boolean hosting;

    private EntityClient() {}

    /** Says that this JVM is a host of entities, whose calls may run again. */
    public static void beginHosting() {
        hosting = true;
    }

    static String checkText(String what, String text) {
        if (requireNonNull(text, () -> "the " + what + " is null").length() > LONGEST_TEXT) {
            throw new IllegalArgumentException("a " + what + " may have " + LONGEST_TEXT + " characters, but '"
                    + Excerpt.of(text) + "' has " + text.length());
        }
        for (int i = 0; i < text.length(); i += Character.charCount(text.codePointAt(i))) {
            if (Character.getType(text.codePointAt(i)) == Character.SURROGATE) {
                throw new IllegalArgumentException(
                        "a " + what + " must be Unicode text, but has half a surrogate pair at index " + i);
            }
        }
        return text;
    }

    public static byte[] encodeCall(ValueCodec codec, Object function) {
        return bytesOf(codec.encode(function), "a call to an entity");
    }

    public static byte[] encodeCall(Session caller, Object function) {
        return bytesOf(
                caller.statics
                        .encode(function, SentStatics.Kind.GUEST, caller.lateProperties.values())
                        .encoded(),
                "a call to an entity");
    }

    private static byte[] bytesOf(Encoded encoded, String what) {
        if (encoded.size() > EntityCall.MOST_BYTES) {
            throw new SerializationException(what + " may have " + (EntityCall.MOST_BYTES >> 20)
                    + " MiB, but this one has " + encoded.size() + " bytes");
        } else if (!encoded.handles().isEmpty()
                && encoded.handles().stream()
                        .flatMap(HandleTokens::anchorsOf)
                        .findAny()
                        .isPresent()) {
            throw new SerializationException(
                    what + " may outlast this job, so it cannot contain refs or unnamed actors; pass values");
        }
        return encoded.toBytes();
    }

    public static Payload.Inline resultOf(Session session, @Nullable Object value) {
        return value == null
                ? Payload.NOTHING
                : new Payload.Inline(bytesOf(session.values().codec().encode(value), "an entity's result"), List.of());
    }

    public static <R extends @Nullable Object> Ref<R> send(Session session, EntityCall call, String site) {
        if (hosting && call.mode() != EntityCall.Mode.READ && call.request() == null) {
            throw new IllegalStateException(
                    "an entity has called " + EntityCall.label(call.kind(), call.key())
                            + " from a callback, or a thread that is not of its running call, so a crash could make it take effect twice; call it on the call's own thread, or give it a request id");
        }
        session.awaitCapacity();
        WorkContext parent = session.workContext();
        return session.starting(() -> post(session, call, site, parent == null ? null : parent.asParent()));
    }

    private static <R extends @Nullable Object> RefInstance<R> post(
            Session session, EntityCall call, String site, @Nullable AttemptId parent) {
        RefId id = session.mintId(1);
        RefInstance<R> result = session.refs.mint(id, true);
        session.send(new FromProcess.CallEntity(id, call, site, parent));
        return result;
    }

    /** Never waits, as the work that is ahead of it may be waiting for it. */
    public static <R extends @Nullable Object> Sent<R> sendFromHost(
            Session session, EntityCall call, String site, Consumer<Outcome> then) {
        return session.compute(() -> {
            RefInstance<R> ref = post(session, call, site, null);
            RefState cell = session.refs.use(ref.cell());
            session.refs.listen(cell, () -> {
                session.locked(() -> session.refs.drop(cell));
                then.accept(requireNonNull(cell.outcome()));
            });
            return new Sent<>(cell.id, ref);
        });
    }

    /** Waits for the heads. Returns null if the host is to end. */
    public static RecordAnswer.@Nullable Shards report(Session session, String kind, ShardReport report) {
        try {
            return session.ask(new JobRequest.Hosting(kind, report)) instanceof JobReply.Assigned assigned
                    ? assigned.shards()
                    : null;
        } catch (ClusterUnavailableException _) {
            return null;
        }
    }

    /** Returns the format of states, in which handles of entities are this session's. */
    public static StateFormat formatOf(Session session, ClassLoader classes) {
        return new StateFormat(classes, new StateFormat.EntityHandles() {
            @Override
            public List<String> partsOf(Object value) {
                return switch (value) {
                    case EntitiesInstance<?> all -> List.of(all.kind());
                    case EntityInstance<?> one -> List.of(one.kind(), one.key());
                    default -> List.of();
                };
            }

            @Override
            public Object handleOf(List<String> parts) {
                Entities<?> all = new EntitiesInstance<>(session, parts.getFirst());
                return parts.size() == 1 ? all : all.get(parts.getLast());
            }
        });
    }
}
