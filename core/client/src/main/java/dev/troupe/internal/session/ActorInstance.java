package dev.troupe.internal.session;

import dev.troupe.Action1;
import dev.troupe.Action2;
import dev.troupe.ActorHandle;
import dev.troupe.Emitter;
import dev.troupe.Ref;
import dev.troupe.RefStream;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.Task2;
import dev.troupe.Task3;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.statics.SentStatics;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.RefId;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

final class ActorInstance<A> implements ActorHandle<A>, Handle {
    final Session session;
    final ActorAddress address;

    /** Counts this handle like a ref; null if the actor has a name, which keeps it alive instead. */
    final @Nullable RefInstance<?> anchor;

    ActorInstance(Session session, ActorAddress address, @Nullable RefInstance<?> anchor) {
        this.session = session;
        this.address = address;
        this.anchor = anchor;
    }

    @Override
    public String id() {
        return address.id().toString();
    }

    @Override
    public <R extends @Nullable Object> Ref<R> call(Task1<? super A, R> method) {
        return invoke(method, Invocation.Form.VALUE);
    }

    @Override
    public <B extends @Nullable Object, R extends @Nullable Object> Ref<R> call(
            Task2<? super A, ? super B, R> method, Ref<B> b) {
        return invoke(method, Invocation.Form.VALUE, b);
    }

    @Override
    public <B extends @Nullable Object, C extends @Nullable Object, R extends @Nullable Object> Ref<R> call(
            Task3<? super A, ? super B, ? super C, R> method, Ref<B> b, Ref<C> c) {
        return invoke(method, Invocation.Form.VALUE, b, c);
    }

    @Override
    public Ref<Void> run(Action1<? super A> method) {
        return invoke(method, Invocation.Form.NOTHING);
    }

    @Override
    public <B extends @Nullable Object> Ref<Void> run(Action2<? super A, ? super B> method, Ref<B> b) {
        return invoke(method, Invocation.Form.NOTHING, b);
    }

    <R extends @Nullable Object> Ref<R> invoke(Object method, Invocation.Form form, Ref<?>... arguments) {
        return new Submission(session, method, form, properties(), arguments).send(this::send);
    }

    /** Only an actor with a name can be another job's. */
    private Map<String, @Nullable String> properties() {
        return address.name() == null ? Map.of() : session.lateProperties.values();
    }

    @Override
    public <R extends @Nullable Object> Ref<R> callAsync(Task1<? super A, ? extends CompletionStage<R>> method) {
        return invoke(method, Invocation.Form.STAGE);
    }

    @Override
    public <R extends @Nullable Object> RefStream<R> callStream(Action2<? super A, Emitter<R>> method) {
        return new Submission(session, method, Invocation.Form.STREAM, properties())
                .send(invocation -> send(invocation, id -> StreamInstance.of(session, id)));
    }

    @Override
    public Ref<Void> ready() {
        return session.starting(() -> send(null));
    }

    private <R extends @Nullable Object> Ref<R> send(@Nullable Invocation invocation) {
        return send(invocation, id -> session.refs.mint(id, true));
    }

    private <T> T send(@Nullable Invocation invocation, Function<RefId, T> resultOf) {
        WorkContext caller = session.workContext();
        RefId id = session.mintId(1);
        FromProcess call =
                new FromProcess.Call(id, heldAddress(), invocation, caller == null ? null : caller.asCaller());
        T result = resultOf.apply(id);
        session.send(call);
        return result;
    }

    @Override
    public Ref<Void> upgrade(Task<A> constructor) {
        SentStatics.Sent sent = ActorSpawner.encodeLasting(session, constructor);
        Invocation invocation =
                ActorSpawner.lasting(session, sent.encoded(), CallSites.of(constructor), "an upgrade's");
        JvmProfile profile = JvmDefaults.current().applyTo(new JvmProfile(sent.hasStatics(), Map.of(), List.of()));
        return session.starting(() -> {
            RefId id = session.mintId(1);
            Ref<Void> result = session.refs.mint(id, true);
            session.send(new FromProcess.Upgrade(id, heldAddress(), invocation, profile));
            return result;
        });
    }

    private ActorAddress heldAddress() {
        if (anchor != null) {
            anchor.cell();
        }
        return address;
    }

    @Override
    public void kill() {
        if (address.name() == null) {
            session.checkNotFenced();
            session.locked(() -> session.send(new FromProcess.Kill(heldAddress().id())));
        } else {
            session.ask(new JobRequest.KillActor(address.id(), address.name()));
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof ActorInstance<?> that && address.id().equals(that.address.id());
    }

    @Override
    public int hashCode() {
        return address.id().hashCode();
    }

    @Override
    public String toString() {
        return "ActorHandle[" + (address.name() == null ? address.id() : address.name()) + "]";
    }
}
