package dev.troupe.internal.session;

import dev.troupe.ActorBuilder;
import dev.troupe.ActorHandle;
import dev.troupe.Blob;
import dev.troupe.Checkpointed;
import dev.troupe.Cluster;
import dev.troupe.Command;
import dev.troupe.CommandRef;
import dev.troupe.Entities;
import dev.troupe.GroupBuilder;
import dev.troupe.NodeInfo;
import dev.troupe.PlacementGroup;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.Task;
import dev.troupe.Task1;
import dev.troupe.internal.codec.Encoded;
import dev.troupe.internal.codec.Handle;
import dev.troupe.internal.codec.ValueCodec;
import dev.troupe.internal.storage.StorageLocation;
import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.NodeStatus;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.QueryResult;
import dev.troupe.internal.wire.RefId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

final class SessionCluster implements Cluster, SubmitOverloads, Handle {
    final Session session;
    private final TaskSubmitter tasks;
    private final ActorBuilder actors;

    SessionCluster(Session session, JvmProfile profile) {
        this.session = session;
        tasks = new TaskSubmitter(session, profile);
        actors = new ActorSpawner(session, profile);
    }

    @Override
    public String jobId() {
        return session.job.toString();
    }

    @Override
    public TaskSubmitter task() {
        return tasks;
    }

    @Override
    public ActorBuilder actor() {
        return actors;
    }

    @Override
    public CommandRef command(Command command) {
        return tasks.command(command);
    }

    @Override
    public <T extends @Nullable Object> Ref<T> put(T value) {
        session.checkOpen();
        return put(session.statics.encodeValue(value));
    }

    @Override
    public Ref<Blob> putFile(Path file) {
        session.checkOpen();
        StorageLocation.Bucket object = StorageLocation.bucketIn(file).orElse(null);
        if (object == null) {
            return put(session.values().codec().encodeFile(file));
        }
        try {
            return put(ValueCodec.encodeContent(List.of(object.download(Arena.ofAuto()))));
        } catch (IOException e) {
            throw new UncheckedIOException("cannot read " + object + ": " + e.getMessage(), e);
        }
    }

    <T extends @Nullable Object> Ref<T> put(Encoded encoded) {
        PackedValue packed = session.values().pack(encoded, Payload.INLINE_BYTES);
        RefId id = session.mintId(1);
        if (packed.isPlain()) {
            return session.refs.local(id, packed.payload());
        }
        // A durable job must not fail for the loss of its driver's node.
        boolean spooled =
                encoded.size() > Payload.INLINE_BYTES && session.port.isDurable() && session.port.spool(id, encoded);
        return session.starting(() -> {
            Payload payload = packed.payload();
            session.send(
                    spooled ? new FromProcess.Spooled(id, (Payload.Stored) payload) : new FromProcess.Put(id, payload));
            RefInstance<T> ref = session.refs.mint(id, false);
            session.refs.known(ref.cell(), payload);
            return ref;
        });
    }

    @Override
    public <A> ActorHandle<A> spawn(Task<A> constructor) {
        return actors.spawn(constructor);
    }

    @Override
    public <A> Optional<ActorHandle<A>> findActor(String name, Class<A> type) {
        WorkContext asker = session.workContext();
        if (!WorkOptions.isName(name)
                || !(session.ask(new JobRequest.FindActor(name, asker == null ? null : asker.asParent()))
                        instanceof JobReply.Found found)) {
            return Optional.empty();
        }
        if (!found.types().isEmpty() && !found.types().contains(type.getName())) {
            throw new IllegalArgumentException(
                    "actor '" + name + "' is a " + found.types().getFirst() + ", not a " + type.getName());
        }
        return Optional.of(new ActorInstance<>(session, new ActorAddress(found.actor(), name), null));
    }

    @Override
    public <A extends Checkpointed<?>> Entities<A> entities(String kind, Task1<String, A> constructor) {
        return actors.entities(kind, constructor);
    }

    @Override
    public GroupBuilder group() {
        return new GroupReserver(session);
    }

    @Override
    public Optional<PlacementGroup> findGroup(String name) {
        return WorkOptions.isName(name)
                        && session.ask(new JobRequest.FindGroup(name)) instanceof JobReply.FoundGroup found
                ? Optional.of(new GroupInstance(
                        session, found.spec().address(), found.spec().bundles().size()))
                : Optional.empty();
    }

    @Override
    public List<NodeInfo> nodes() {
        return nodes(session, new Query.Status());
    }

    static List<NodeInfo> nodes(Session session, Query query) {
        return ((QueryResult.Status) session.inquire(query))
                .nodes().stream().<NodeInfo>map(SeenNode::new).toList();
    }

    @Override
    public void requestCapacity(List<Resources> floor) {
        FromProcess request = new FromProcess.Floor(floor.stream()
                .map(Amounts::of)
                .filter(each -> !each.units().isEmpty())
                .toList());
        session.checkOpen();
        session.locked(() -> session.send(request));
    }

    @Override
    public void close() {
        session.port.close();
    }

    @Override
    public String toString() {
        return "Cluster[job " + session.job + "]";
    }

    private record SeenNode(
            String id, String name, String address, Resources total, Resources available, Map<String, String> labels)
            implements NodeInfo {
        SeenNode(NodeStatus node) {
            this(
                    node.spec().id().toString(),
                    node.spec().name(),
                    node.spec().address(),
                    node.spec().total().toResources(),
                    node.available().toResources(),
                    Collections.unmodifiableMap(node.spec().labels()));
        }
    }
}
