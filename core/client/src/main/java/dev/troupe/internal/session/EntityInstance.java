package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.Entity;
import dev.troupe.Ref;
import dev.troupe.Task1;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.wire.EntityCall;
import org.jspecify.annotations.Nullable;

record EntityInstance<A>(Session session, String kind, String key) implements Entity<A>, Handle {
    @Override
    public <R extends @Nullable Object> Ref<R> call(Task1<? super A, R> method) {
        return send(EntityCall.Mode.CALL, null, requireNonNull(method, "the function is null"));
    }

    @Override
    public <R extends @Nullable Object> Ref<R> call(String requestId, Task1<? super A, R> method) {
        if (EntityClient.checkText("request id", requestId).isEmpty()) {
            throw new IllegalArgumentException("the request id is empty");
        }
        return send(
                EntityCall.Mode.CALL, EntityCall.OF_A_USER + requestId, requireNonNull(method, "the function is null"));
    }

    @Override
    public <R extends @Nullable Object> Ref<R> read(Task1<? super A, R> method) {
        return send(EntityCall.Mode.READ, null, requireNonNull(method, "the function is null"));
    }

    @Override
    public Ref<Void> delete() {
        return send(EntityCall.Mode.DELETE, null, null);
    }

    /** An entity's calls are its host's, whichever job has given it the handle. */
    private <R extends @Nullable Object> Ref<R> send(
            EntityCall.Mode mode, @Nullable String request, @Nullable Object function) {
        WorkContext context = session.workContext();
        Session by = context == null
                ? session
                : context instanceof EntityClient.NestedCaller || session.hasEnded() ? context.home() : session;
        byte[] bytes = function == null
                ? new byte[0]
                : context instanceof EntityClient.NestedCaller turn
                        ? turn.encode(function)
                        : EntityClient.encodeCall(by, function);
        EntityCall call = new EntityCall(kind, key, mode, request, bytes);
        String site = CallSites.of(function == null ? this : function);
        return context instanceof EntityClient.NestedCaller turn
                ? turn.call(call, function, site)
                : EntityClient.send(by, call, site);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof EntityInstance<?> that && kind.equals(that.kind) && key.equals(that.key);
    }

    @Override
    public int hashCode() {
        return 31 * kind.hashCode() + key.hashCode();
    }

    @Override
    public String toString() {
        return "Entity[" + kind + " " + key + "]";
    }
}
