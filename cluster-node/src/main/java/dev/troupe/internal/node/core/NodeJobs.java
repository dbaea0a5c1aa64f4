package dev.troupe.internal.node.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.channel.Endpoint;
import dev.troupe.internal.wire.DriverRoute;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.LinkMessage;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToLedger;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The jobs on this node: getting their code here, and relaying between each and the workers. */
final class NodeJobs {
    private static final long FETCH_AGAIN_MS = 500;
    private static final int MOST_FETCHES = 120;

    private final NodeSpec spec;
    private final Endpoint endpoint;
    private final WorkerPool workers;
    private final Consumer<NodeEffect> effects;
    private final Map<JobId, NodeJob> table = new LinkedHashMap<>();
    private final Set<NodeJob> unfetched = new LinkedHashSet<>();

    NodeJobs(NodeSpec spec, Endpoint endpoint, WorkerPool workers, Consumer<NodeEffect> effects) {
        this.spec = spec;
        this.endpoint = endpoint;
        this.workers = workers;
        this.effects = effects;
    }

    Collection<NodeJob> all() {
        return table.values();
    }

    @Nullable
    NodeJob find(JobId job) {
        return table.get(job);
    }

    /** Returns this node's state for a job, greeting the job on first contact. The job must not have ended. */
    NodeJob of(JobId job, DriverRoute route) {
        endpoint.route(job, route);
        NodeJob nodeJob = table.get(job);
        if (nodeJob == null) {
            nodeJob = new NodeJob(job, route);
            table.put(job, nodeJob);
            endpoint.send(job, new ToJob.Greeting(spec));
            endpoint.tellLedger(new ToLedger.Serves(job));
        } else if (route.attachment() > nodeJob.route.attachment()) {
            nodeJob.route = route;
        }
        return nodeJob;
    }

    void deliver(NodeJob from, ToNode.Deliver delivery) {
        Worker worker = workers.find(delivery.worker());
        if (worker == null) {
            endpoint.send(
                    from.id,
                    new ToJob.WorkerLost(
                            delivery.worker(), "its worker on node " + spec.name() + " had ended", ToJob.Loss.IDLE));
        } else if (worker.entered.contains(from.id) || worker.kind.profile().process()) {
            tell(worker, from.id, delivery.messages());
        } else {
            worker.waiting.computeIfAbsent(from.id, _ -> new ArrayList<>()).addAll(delivery.messages());
            enter(worker, from);
        }
    }

    private void enter(Worker worker, NodeJob nodeJob) {
        ToNode.Introduce introduction = requireNonNull(nodeJob.introduction);
        if (nodeJob.classPath == null) {
            if (!nodeJob.fetching && !unfetched.contains(nodeJob)) {
                nodeJob.fetching = true;
                effects.accept(
                        new NodeEffect.FetchCode(nodeJob.id, introduction.code(), List.of(nodeJob.route.node())));
            }
            return;
        }
        List<ToProcess> waiting = worker.waiting.remove(nodeJob.id);
        if (waiting != null) {
            worker.firstEntered = worker.firstEntered == null ? nodeJob.id : worker.firstEntered;
            worker.entered.add(nodeJob.id);
            workers.tell(
                    worker,
                    List.of(new LinkMessage.Enter(
                            nodeJob.id, nodeJob.classPath, introduction.profile(), spec.id(), spec.name())));
            tell(worker, nodeJob.id, waiting);
        }
    }

    private void tell(Worker worker, JobId from, List<ToProcess> messages) {
        boolean own = from.equals(worker.owner());
        workers.tell(
                worker,
                own
                        ? messages
                        : messages.stream()
                                .map(message -> new LinkMessage.Guest(from, message))
                                .toList());
    }

    void codeFetched(JobId job, List<String> classPath) {
        NodeJob nodeJob = table.get(job);
        if (nodeJob != null) {
            nodeJob.classPath = classPath;
            workers.all().forEach(worker -> enter(worker, nodeJob));
        }
    }

    /** The driver may be on its way to another node, with its code, so the fetch is tried for a minute. */
    void codeFailed(JobId job, String reason, long nowMs) {
        NodeJob nodeJob = table.get(job);
        if (nodeJob == null) {
            return;
        }
        nodeJob.fetching = false;
        if (++nodeJob.fetchesFailed < MOST_FETCHES) {
            nodeJob.fetchAtMs = nowMs + FETCH_AGAIN_MS;
            unfetched.add(nodeJob);
            return;
        }
        String cause = "node " + spec.name() + " cannot get the job's code: " + reason;
        for (Worker worker : workers.all()) {
            List<ToProcess> waiting = worker.waiting.remove(job);
            if (waiting != null && worker.tenants.contains(job)) {
                workers.stop(worker, cause);
            } else if (waiting != null) {
                endpoint.send(job, new ToJob.FromWorker(worker.id, refusals(waiting, cause)));
            }
        }
    }

    /** Fails a guest's calls. If it were told that the worker is lost, it would wait for a restart that never comes. */
    private static List<FromProcess> refusals(List<ToProcess> waiting, String cause) {
        List<FromProcess> refusals = new ArrayList<>();
        for (ToProcess message : waiting) {
            if (message instanceof ToProcess.Work call) {
                Failure failure = new Failure(Failure.Kind.TASK_FAILED, cause);
                refusals.add(new FromProcess.Finished(call.lease(), call.id(), List.of(failure), 0));
                Stream.<Payload>concat(
                                Stream.ofNullable(call.function()),
                                call.arguments().stream().map(ToProcess.Argument::value))
                        .flatMap(payload -> payload.refs().stream())
                        .forEach(ref -> refusals.add(new FromProcess.Release(ref, 1)));
            }
        }
        return refusals;
    }

    void end(JobId job) {
        unfetched.remove(table.remove(job));
        for (Worker worker : workers.all()) {
            worker.waiting.remove(job);
            if (worker.tenants.equals(Set.of(job))) {
                workers.stop(worker, "its job ended", true);
                continue;
            }
            worker.tenants.remove(job);
            if (worker.entered.remove(job)) {
                workers.tell(worker, List.of(new LinkMessage.Leave(job)));
            }
        }
    }

    void tick(long nowMs) {
        for (NodeJob nodeJob : List.copyOf(unfetched)) {
            if (nowMs >= nodeJob.fetchAtMs) {
                unfetched.remove(nodeJob);
                workers.all().stream()
                        .filter(worker -> worker.waiting.containsKey(nodeJob.id))
                        .forEach(worker -> enter(worker, nodeJob));
            }
        }
    }

    boolean busy() {
        return !unfetched.isEmpty();
    }
}
