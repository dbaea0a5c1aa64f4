package dev.troupe.internal.session;

import static java.util.Objects.requireNonNull;

import dev.troupe.ActorBuilder;
import dev.troupe.ActorHandle;
import dev.troupe.ActorPool;
import dev.troupe.Checkpointed;
import dev.troupe.Entities;
import dev.troupe.Ref;
import dev.troupe.SerializationException;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.FunctionSnapshot;
import dev.troupe.internal.spi.Bound;
import dev.troupe.internal.statics.SentStatics;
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
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiFunction;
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
        return with(options.detached() ? lastingSettings() : inEffect(JvmDefaults.current(), inheritedOptions()))
                .options;
    }

    /** What outlives its driver does not take a folder that goes with its job. */
    private WorkSettings lastingSettings() {
        WorkSettings all = inEffect(JvmDefaults.current(), null);
        return all.with(all.shape().with(all.shape().profile().lasting()));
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

    /** Encodes a constructor that the heads may keep. */
    static SentStatics.Sent encodeLasting(Session session, Object constructor) {
        // From here on, a change to a property is one that the actor does not have.
        var _ = session.lateProperties.values();
        return session.statics.encode(
                requireNonNull(constructor, "the constructor is null"), SentStatics.Kind.LASTING, Map.of());
    }

    static Invocation lasting(Session session, Encoded encoded, String site, String whose) {
        if (encoded.size() > HostedActorSpec.MOST_BYTES) {
            throw new SerializationException(whose + " constructor may capture " + (HostedActorSpec.MOST_BYTES >> 20)
                    + " MiB, but this one has " + encoded.size() + " bytes; pass large values in a call");
        }
        PackedValue packed = session.values().pack(encoded, HostedActorSpec.MOST_BYTES);
        if (packed.hasRefs()) {
            throw new SerializationException(
                    whose + " constructor outlives this job, so it cannot capture the job's refs or unnamed actors");
        }
        return new Invocation((Payload.Inline) packed.payload(), List.of(), Invocation.Form.VALUE, site);
    }

    private <A> ActorHandle<A> spawnDetached(Object constructor, String site) {
        SentStatics.Sent sent = encodeLasting(session, constructor);
        Invocation invocation = lasting(session, sent.encoded(), site, "a detached actor's");
        // In a shared JVM its static fields would be those of another driver's actors too.
        ActorSpawner spawner = sent.hasStatics() ? (ActorSpawner) isolated() : this;
        RefId id = session.mintId(1);
        return claimed(id, session.starting(() -> spawner.claim(id, invocation)));
    }

    @Override
    public <A> ActorHandle<A> findOrSpawn(Class<A> type, Task<A> constructor) {
        if (name == null) {
            throw new IllegalArgumentException("findOrSpawn needs a name; call named first");
        }
        while (true) {
            Optional<ActorHandle<A>> found = session.cluster().findActor(name, type);
            try {
                return found.orElseGet(() -> spawn(constructor));
            } catch (NameTaken _) {
                // Another caller was first.
            }
        }
    }

    @Override
    public <A extends Checkpointed<?>> Entities<A> entities(String kind, Task1<String, A> constructor) {
        if (name != null || options.concurrency() > 1 || options.shape().group() != null) {
            throw new IllegalArgumentException(
                    "entities are known by their kind, take one call at a time and outlive every group, so they take no named, concurrency or in");
        }
        Invocation invocation = lasting(
                session, encodeLasting(session, constructor).encoded(), CallSites.of(constructor), "an entity's");
        session.ask(new JobRequest.DefineKind(
                checkName(EntityClient.checkText("kind", kind)),
                requireNonNull(invocation.function()).bytes(),
                invocation.site(),
                lastingSettings().shape()));
        return new EntitiesInstance<>(session, kind);
    }

    private static final class NameTaken extends IllegalArgumentException {
        private static final long serialVersionUID = 1;

        NameTaken(String message) {
            super(message);
        }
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
            throw new NameTaken(refused.reason());
        }
        return new ActorInstance<>(session, new ActorAddress(id, name == null ? id.toString() : name), null);
    }

    @Override
    public <A> ActorPool<A> pool(int size, Task<A> constructor) {
        return pool(size, size, constructor);
    }

    @Override
    public <A> ActorPool<A> pool(int least, int most, Task<A> constructor) {
        return pool(null, least, most, constructor);
    }

    @Override
    public <A> ActorPool<A> findOrSpawnPool(Class<A> type, int least, int most, Task<A> constructor) {
        if (name == null) {
            throw new IllegalArgumentException("findOrSpawnPool needs a name; call named first");
        }
        return pool(requireNonNull(type, "type"), least, most, constructor);
    }

    /** With a type, it takes the members that it finds. */
    @SuppressWarnings("unchecked")
    private <A> ActorPool<A> pool(@Nullable Class<A> type, int least, int most, Task<A> constructor) {
        atLeast(atLeast(1, "a pool's size", least), "a pool's most actors", most);
        // Later actors must be made of what the constructor captures now.
        FunctionSnapshot copy =
                session.values().codec().snapshot(requireNonNull(constructor, "the constructor is null"));
        WorkSettings unnamed =
                new WorkSettings(workSettings.shape(), null, workSettings.priority(), workSettings.outsideGroup());
        ActorBuilder ofExtras = new ActorSpawner(
                session, unnamed, options.restarts(), options.callRetries(), options.concurrency(), false);
        BiFunction<Integer, @Nullable Class<A>, ActorInstance<A>> spawn = (index, found) -> copy.send(made -> {
            ActorBuilder builder = index < 0 ? ofExtras : name == null ? this : named(name + "-" + index);
            return (ActorInstance<A>)
                    (found == null || index < 0 || name == null
                            ? builder.spawn((Task<A>) made)
                            : builder.findOrSpawn(found, (Task<A>) made));
        });
        List<ActorInstance<A>> members = new ArrayList<>();
        try {
            for (int i = 0; i < least; i++) {
                members.add(spawn.apply(i, type));
            }
        } catch (IllegalArgumentException e) {
            members.stream().filter(_ -> type == null).forEach(ActorHandle::kill);
            throw e;
        }
        return new PoolInstance<>(new PoolActors<>(
                members, index -> spawn.apply(index, (Class<A>) (Class<?>) Object.class), most));
    }
}
