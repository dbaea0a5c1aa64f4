package dev.troupe.internal.session;

import dev.troupe.ActorBuilder;
import dev.troupe.ActorHandle;
import dev.troupe.ActorPool;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.HostedActorSpec;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

final class ActorSpawner extends WorkOptions<ActorBuilder> implements ActorBuilder {
    private final ActorOptions options;
    private final @Nullable String name;

    ActorSpawner(Session session, JvmProfile profile) {
        this(session, new WorkSettings(new Shape(Amounts.NONE, true, profile)), 0, 0, 1, false);
    }

    private ActorSpawner(
            Session session,
            WorkSettings workSettings,
            int restarts,
            int callRetries,
            int concurrency,
            boolean detached) {
        super(session, workSettings);
        name = workSettings.name();
        options = new ActorOptions(
                workSettings.shape(),
                restarts,
                callRetries,
                concurrency,
                name,
                detached,
                workSettings.priorityOrZero());
    }

    @Override
    ActorSpawner with(WorkSettings changed) {
        return new ActorSpawner(
                session, changed, options.restarts(), options.callRetries(), options.concurrency(), options.detached());
    }

    private ActorBuilder with(int restarts, int callRetries, int concurrency, boolean detached) {
        return new ActorSpawner(session, workSettings, restarts, callRetries, concurrency, detached);
    }

    /** A detached actor inherits nothing, or it would end with its creator's group. */
    private ActorOptions effective() {
        return with(inEffect(ZoneAndLocale.current(), options.detached() ? null : inheritedOptions())).options;
    }

    @Override
    public ActorBuilder restarts(int count) {
        return with(atLeast(0, "restarts", count), options.callRetries(), options.concurrency(), options.detached());
    }

    @Override
    public ActorBuilder callRetries(int count) {
        return with(options.restarts(), atLeast(0, "callRetries", count), options.concurrency(), options.detached());
    }

    @Override
    public ActorBuilder concurrency(int calls) {
        return with(options.restarts(), options.callRetries(), atLeast(1, "concurrency", calls), options.detached());
    }

    @Override
    public ActorBuilder detached() {
        return with(options.restarts(), options.callRetries(), options.concurrency(), true);
    }

    @Override
    public <A> ActorHandle<A> spawn(Task<A> constructor) {
        return options.detached()
                ? spawnDetached(constructor, CallSites.of(constructor))
                : spawn(new Submission(session, constructor, Invocation.Form.VALUE));
    }

    @Override
    public <B extends @Nullable Object, A> ActorHandle<A> spawn(Task1<? super B, A> constructor, Ref<B> b) {
        if (options.detached()) {
            return spawnDetached(new Bound(constructor, b.get()), CallSites.of(constructor));
        }
        return spawn(new Submission(session, constructor, Invocation.Form.VALUE, b));
    }

    private <A> ActorHandle<A> spawn(Submission constructor) {
        RefId id = session.mintId(1);
        if (name != null) {
            return claimed(id, constructor.send(invocation -> claim(id, invocation)));
        }
        return constructor.send(invocation -> {
            session.send(order(id, invocation));
            return new ActorInstance<>(session, new ActorAddress(id, null), session.refs.mint(id, false));
        });
    }

    private <A> ActorHandle<A> spawnDetached(Object constructor, String site) {
        Encoded encoded = session.values().codec().encode(constructor);
        if (encoded.size() > HostedActorSpec.MOST_BYTES) {
            throw new SerializationException(
                    "a detached actor's constructor may capture " + (HostedActorSpec.MOST_BYTES >> 20)
                            + " MiB, but this one has " + encoded.size() + " bytes; pass large values in a call");
        }
        PackedValue packed = session.values().pack(encoded, HostedActorSpec.MOST_BYTES);
        if (packed.hasRefs()) {
            throw new SerializationException(
                    "a detached actor outlives this job, so its constructor cannot capture the job's refs or unnamed actors");
        }
        RefId id = session.mintId(1);
        return claimed(
                id,
                session.starting(() -> claim(
                        id,
                        new Invocation((Payload.Inline) packed.payload(), List.of(), Invocation.Form.VALUE, site))));
    }

    private CompletableFuture<JobReply> claim(RefId id, Invocation constructor) {
        return session.pose(new JobRequest.Claim(order(id, constructor)));
    }

    private FromProcess.Spawn order(RefId id, Invocation constructor) {
        WorkContext parent = session.workContext();
        return new FromProcess.Spawn(id, constructor, effective(), parent == null ? null : parent.asParent());
    }

    private <A> ActorHandle<A> claimed(RefId id, CompletableFuture<JobReply> reply) {
        if (session.answerTo(reply) instanceof JobReply.Refused refused) {
            throw new IllegalArgumentException(refused.reason());
        }
        return new ActorInstance<>(session, new ActorAddress(id, name == null ? id.toString() : name), null);
    }

    @Override
    public <A> ActorPool<A> pool(int size, Task<A> constructor) {
        List<ActorInstance<A>> members = new ArrayList<>(atLeast(1, "a pool's size", size));
        try {
            for (int i = 0; i < size; i++) {
                members.add((ActorInstance<A>) (name == null ? this : named(name + "-" + i)).spawn(constructor));
            }
        } catch (IllegalArgumentException e) {
            members.forEach(ActorHandle::kill);
            throw e;
        }
        return new PoolInstance<>(members);
    }
}
