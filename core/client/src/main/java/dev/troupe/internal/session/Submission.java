package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Ref;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.statics.SentStatics;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class Submission {
    private final Session session;
    private final PackedValue function;
    private final List<RefInstance<?>> arguments;
    private final Invocation.Form form;
    private final String site;
    private final Map<String, String> context;

    /** The id of the function, if it is too large to travel inline. */
    private final @Nullable RefId storedAs;

    private final boolean spooled;

    /** A static field that it reads, and only other work writes. */
    final @Nullable String sharedStatic;

    Submission(Session session, Object function, Invocation.Form form, Ref<?>... arguments) {
        this(session, function, form, Map.of(), arguments);
    }

    /** Takes the system properties in which a detached actor must agree with its caller, if the function reads them. */
    Submission(
            Session session,
            Object function,
            Invocation.Form form,
            Map<String, @Nullable String> properties,
            Ref<?>... arguments) {
        session.awaitCapacity();
        this.session = session;
        this.form = form;
        this.arguments = instancesOf(session, arguments);
        SentStatics.Sent sent = session.statics.encode(
                requireNonNull(function, "the function is null"),
                arguments.length == 0 ? SentStatics.Kind.WORK : SentStatics.Kind.WITH_ARGUMENTS,
                properties);
        Encoded encoded = sent.encoded();
        sharedStatic = sent.shared();
        this.function = session.values().pack(encoded, Payload.INLINE_BYTES);
        storedAs = encoded.size() <= Payload.INLINE_BYTES ? null : session.mintId(1);
        spooled = storedAs != null && session.port.spool(storedAs, encoded);
        site = CallSites.of(function);
        context = session.lateProperties.addTo(session.logContext.current());
    }

    boolean capturesHandles() {
        return function.hasHandlesBeyondCluster();
    }

    Invocation.Form form() {
        return form;
    }

    static List<RefInstance<?>> instancesOf(Session session, Ref<?>... refs) {
        if (refs.length == 0) {
            return List.of();
        }
        List<RefInstance<?>> instances = new ArrayList<>(refs.length);
        for (Ref<?> ref : refs) {
            instances.add(RefInstance.of(ref, session));
        }
        return instances;
    }

    /** Sends the message that is made from the invocation, with the lock held, and returns what that step returns. */
    <T> T send(Function<Invocation, T> step) {
        return session.starting(() -> {
            List<RefId> ids = arguments.isEmpty()
                    ? List.of()
                    : arguments.stream().map(session.refs::share).toList();
            Payload payload = function.payload();
            if (payload instanceof Payload.Inline inline) {
                return step.apply(new Invocation(inline, ids, form, site, context));
            }
            // A large function is an object like any other, which only its task holds.
            RefId stored = requireNonNull(storedAs);
            session.send(
                    spooled
                            ? new FromProcess.Spooled(stored, (Payload.Stored) payload)
                            : new FromProcess.Put(stored, payload));
            T sent = step.apply(new Invocation(
                    null, Stream.concat(Stream.of(stored), ids.stream()).toList(), form, site, context));
            session.send(new FromProcess.Release(stored, 1));
            return sent;
        });
    }
}
