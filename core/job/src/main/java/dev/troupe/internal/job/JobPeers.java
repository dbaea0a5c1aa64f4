package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.channel.SetIndex;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.WorkerId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The nodes and processes that the job deals with, and the way to each. */
final class JobPeers {
    final JobProcess driver = new JobProcess(WorkerId.DRIVER, null);
    final JobId job;
    final ExpressLanes lanes;
    final Set<NodeId> draining = new HashSet<>();

    /** Null until the driver has attached. */
    @Nullable
    NodeId attachedTo;

    private final ToNode.Introduce introduction;
    private final Endpoint endpoint;
    private final Consumer<ToProcess> toDriver;
    private final Map<NodeId, String> nodeNames = new LinkedHashMap<>();
    private final Map<NodeId, NodeSpec> specs = new HashMap<>();
    private final Map<WorkerId, JobProcess> workers = new LinkedHashMap<>();
    private final SetIndex<NodeId, JobProcess> workersByNode = new SetIndex<>();
    private final List<JobProcess> withMail = new ArrayList<>();

    /** The nodes that have not answered yet, with their workers whose mail waits for that. They may be long gone. */
    private final Map<NodeId, List<JobProcess>> unanswered = new HashMap<>();

    @SuppressWarnings("NullAway") // The lanes only keep the reference until they are first called.
    JobPeers(JobSettings settings, EventLoop loop, Endpoint endpoint, Consumer<ToProcess> toDriver) {
        job = settings.id();
        introduction = new ToNode.Introduce(settings.code(), settings.profile());
        this.endpoint = endpoint;
        this.toDriver = toDriver;
        lanes = new ExpressLanes(loop, this::relay);
    }

    void send(Address to, Message message) {
        endpoint.send(to, message);
    }

    /** Sends what may be lost. */
    void post(Address to, Message message) {
        endpoint.post(to, null, message);
    }

    void tellLedger(ToLedger message) {
        endpoint.tellLedger(message);
    }

    /** Introduces the job to a node on first contact. Returns false if the node is gone. */
    boolean introduce(NodeId node) {
        if (nodeNames.containsKey(node)) {
            return true;
        }
        if (endpoint.isGone(node)) {
            return false;
        }
        nodeNames.put(node, node.toString());
        unanswered.put(node, new ArrayList<>());
        send(node, introduction);
        tellLedger(new ToLedger.Uses(node));
        return true;
    }

    void greetedBy(NodeSpec node) {
        introduce(node.id());
        nodeNames.put(node.id(), node.name());
        specs.put(node.id(), node);
        withMail.addAll(requireNonNullElse(unanswered.remove(node.id()), List.of()));
    }

    /** Returns whether nothing can have reached a node's workers. */
    boolean isUnanswered(NodeId node) {
        return unanswered.containsKey(node);
    }

    /** Returns whether work of a shape could ever run on a node, as far as the job can tell. */
    boolean couldRun(Shape shape, NodeId id) {
        NodeSpec node = specs.get(id);
        BundleId bundle = shape.constraints().bundle();
        if (node == null || bundle != null) {
            return bundle == null || bundle.index() == BundleId.ANY;
        }
        Map<String, Long> wanted = shape.resources().units().isEmpty()
                ? Map.of(Amounts.CPU, 1L)
                : shape.resources().units();
        return shape.constraints().allow(node)
                && wanted.entrySet().stream().allMatch(each -> node.total().get(each.getKey()) >= each.getValue());
    }

    Optional<NodeSpec> specOf(NodeId node) {
        return Optional.ofNullable(specs.get(node));
    }

    String nameOf(NodeId node) {
        return nodeNames.getOrDefault(node, node.toString());
    }

    String describe(JobProcess holder) {
        return holder.node == null ? "driver" : "worker " + holder.id + " on " + nameOf(holder.node);
    }

    void resend() {
        nodeNames.keySet().forEach(node -> tellLedger(new ToLedger.Uses(node)));
    }

    void forget(NodeId node) {
        nodeNames.remove(node);
        specs.remove(node);
        unanswered.remove(node);
        draining.remove(node);
        endpoint.forget(node);
    }

    JobProcess worker(WorkerId id, NodeId node) {
        JobProcess worker = workers.get(id);
        if (worker == null) {
            worker = new JobProcess(id, node);
            workers.put(id, worker);
            workersByNode.add(node, worker);
        }
        return worker;
    }

    @Nullable
    JobProcess find(WorkerId id) {
        return workers.get(id);
    }

    void remove(JobProcess worker) {
        workers.remove(worker.id);
        workersByNode.remove(requireNonNull(worker.node), worker);
        worker.lost = true;
        lanes.workerLost(worker);
    }

    Stream<JobProcess> workers() {
        return workers.values().stream();
    }

    List<JobProcess> workersOn(NodeId node) {
        return workersByNode.get(node);
    }

    List<JobLease> leasesOn(NodeId node) {
        return workersOn(node).stream()
                .flatMap(worker -> worker.leases.stream())
                .toList();
    }

    void tell(JobProcess holder, ToProcess message) {
        if (holder.node == null) {
            toDriver.accept(message);
        } else if (!holder.lost) {
            if (holder.outbox.isEmpty()) {
                withMail.add(holder);
            }
            holder.outbox.add(message);
        }
    }

    /** Tells a worker something before all that waits to leave for it. */
    void tellFirst(JobProcess worker, ToProcess message) {
        tell(worker, message);
        if (!worker.lost) {
            worker.outbox.addFirst(worker.outbox.removeLast());
        }
    }

    boolean hasMail() {
        return !withMail.isEmpty();
    }

    void forEachWithMail(Consumer<JobProcess> step) {
        for (int i = 0; i < withMail.size(); i++) {
            step.accept(withMail.get(i));
        }
    }

    void warn(String text) {
        tell(driver, new ToProcess.Output(true, "troupe: " + text + "\n"));
    }

    /** Asks every process that holds something to find out whether it still needs it. */
    void askToCollect() {
        Stream.concat(Stream.of(driver), workers.values().stream())
                .filter(holder -> holder.entriesHeld > 0)
                .forEach(holder -> tell(holder, new ToProcess.Collect()));
    }

    void flush() {
        for (int i = 0; i < withMail.size(); i++) {
            JobProcess worker = withMail.get(i);
            List<JobProcess> held = unanswered.isEmpty() ? null : unanswered.get(worker.node);
            if (held != null) {
                held.add(worker);
                continue;
            }
            if (!worker.lost) {
                NodeId node = requireNonNull(worker.node);
                // The node that the driver is attached to is as near as its worker.
                lanes.send(worker, worker.outbox, !node.equals(attachedTo) && endpoint.isDelivered(node));
            }
            worker.outbox = new ArrayList<>();
        }
        withMail.clear();
    }

    /** Keeps each delivery well within a frame, so that only a single large message has to be cut into pieces. */
    private void relay(JobProcess to, List<ToProcess> messages) {
        NodeId node = requireNonNull(to.node);
        WorkerId worker = to.id;
        int from = 0;
        long weight = 0;
        for (int i = 0; i < messages.size() - 1; i++) {
            weight += messages.get(i).weight();
            if (weight >= Payload.INLINE_BYTES) {
                send(node, new ToNode.Deliver(worker, List.copyOf(messages.subList(from, i + 1))));
                from = i + 1;
                weight = 0;
            }
        }
        send(
                node,
                new ToNode.Deliver(
                        worker, from == 0 ? messages : List.copyOf(messages.subList(from, messages.size()))));
    }
}
