package dev.troupe.internal.autoscaler.core;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.plan.Plan;
import dev.troupe.internal.autoscaler.plan.Planner;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.channel.RecordRole;
import dev.troupe.internal.wire.Address;
import dev.troupe.internal.wire.ClusterEvent;
import dev.troupe.internal.wire.Drain;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.LedgerId;
import dev.troupe.internal.wire.LoadSnapshot;
import dev.troupe.internal.wire.Message;
import dev.troupe.internal.wire.NodeId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ScalingDecision;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Launches and removes nodes. A launch is journaled before the provider hears of it, and orders to the provider are
 * repeated until they are answered, so a head change neither repeats nor forgets one. A launched node gets no
 * work until the autoscaler has vouched for it. From then on its instance is stopped only once the node has gone, and
 * every other node of the same launch.
 */
public final class Autoscaler implements RecordRole<Autoscaler.State> {
    private static final int EVENTS_KEPT = 100;

    /** An order that the provider has not answered, or has failed to carry out, is repeated at this many ticks. */
    private static final int TICKS_TO_REPEAT = 4;

    /** Work that comes in waves meets the same obstacle with each, which is news only after a pause of this length. */
    private static final long UNMET_FORGOTTEN_MS = 600_000;

    public record Settings(List<PlannerInput.NodeType> types, PlannerInput.Limits limits, long launchTimeoutMs) {}

    /**
     * The settings that are in force.
     *
     * @param edits how often the head has seen its file change
     * @param news what came of the last change
     */
    public record Revision(Settings settings, long edits, String news) {}

    /**
     * What is journaled.
     *
     * @param prefix starts every launch id, so that those of another cluster of the same name cannot clash
     */
    public record State(String prefix, long lastLaunch, List<Instance> instances, List<ClusterEvent> events) {}

    private final @Nullable Supplier<Revision> revisions;
    private final Map<String, Instance> instances = new LinkedHashMap<>();
    private final Deque<ClusterEvent> events = new ArrayDeque<>();
    private @Nullable String prefix;
    private long lastLaunch;

    // Not journaled: after a head change, deadlines and back-off start afresh.
    private final Backoff backoff = new Backoff();
    private final Map<String, Long> deadlinesMs = new HashMap<>();
    private final Map<String, Long> unwantedSinceMs = new HashMap<>();
    private final Map<String, String> queuedFor = new HashMap<>();
    private final List<Frame> out = new ArrayList<>();
    /** When each obstacle was last seen, since the epoch. */
    private final Map<String, Long> unmetSeenMs = new HashMap<>();

    private Map<NodeId, String> kept = Map.of();
    private @Nullable LoadSnapshot load;
    private long nowMs;
    private int ticks;
    private long editsNoted;

    /** Makes the core. With no settings, as on a head that was restarted without its config, it only keeps its state. */
    public Autoscaler(@Nullable Supplier<Revision> revisions, @Nullable State state) {
        this.revisions = revisions;
        if (state != null) {
            prefix = state.prefix;
            lastLaunch = state.lastLaunch;
            state.instances.forEach(this::put);
            events.addAll(state.events);
            events.stream()
                    .filter(event -> event.kind() == ClusterEvent.Kind.UNMET)
                    .forEach(event -> unmetSeenMs.put(event.subject() + event.reason(), event.timeMs()));
        }
    }

    @Override
    public List<Frame> receive(Frame frame) {
        for (Message message : frame.messages()) {
            if (revisions != null && message instanceof LoadSnapshot next && isNewer(next)) {
                look(revisions.get(), next);
            } else if (load != null && message instanceof ToRecord.Provisioned answer) {
                provisioned(answer);
            }
        }
        return takeFrames();
    }

    private boolean isNewer(LoadSnapshot next) {
        return load == null
                || next.ledger().epoch() > load.ledger().epoch()
                || (next.ledger().equals(load.ledger()) && next.number() > load.number());
    }

    private void look(Revision revision, LoadSnapshot next) {
        Settings rules = revision.settings;
        boolean sameLedger = load != null && load.ledger().equals(next.ledger());
        nowMs += load != null && sameLedger ? next.clockMs() - load.clockMs() : 0;
        load = next;
        prefix = prefix == null ? next.ledger().node().toString().substring(8) : prefix;
        if (revision.edits > editsNoted) {
            editsNoted = revision.edits;
            if (events.stream()
                    .filter(event -> event.kind() == ClusterEvent.Kind.CONFIG)
                    .reduce((_, last) -> last)
                    .filter(last -> last.reason().equals(revision.news))
                    .isEmpty()) {
                note(ClusterEvent.Kind.CONFIG, "cluster.yaml", revision.news);
                // The change may be what mends a type's launches.
                rules.types.forEach(type -> backoff.succeeded(type.name()));
            }
        }
        reconcile(rules, next);
        List<PlannerInput.NodeType> types = rules.types.stream()
                .map(type -> new PlannerInput.NodeType(
                        type.name(),
                        type.resources(),
                        type.labels(),
                        type.min(),
                        type.max(),
                        type.costPerHour(),
                        backoff.allows(type.name(), nowMs),
                        type.perLaunch()))
                .toList();
        Plan plan = Planner.plan(SnapshotBuilder.of(next, instances.values(), this::unwantedFor, types, rules.limits));
        unwantedSinceMs
                .keySet()
                .removeIf(id -> !plan.kept().containsKey(id) || plan.kept().get(id) instanceof Plan.Stay.Needed);
        plan.launch().forEach(launch -> launch(launch, types));
        noteUnmet(plan);
        Map<String, NodeId> members = new HashMap<>();
        next.nodes()
                .forEach(node ->
                        members.put(node.spec().id().toString(), node.spec().id()));
        kept = new LinkedHashMap<>();
        plan.kept()
                .forEach((node, why) ->
                        Optional.ofNullable(members.get(node)).ifPresent(id -> kept.put(id, why.text())));
        sendDecision(retirements(plan, members), false);
    }

    /** Returns for how long no plan has needed a queued instance. */
    private @Nullable Duration unwantedFor(Instance instance) {
        return instance.phase() == Instance.Phase.QUEUED
                ? Duration.ofMillis(nowMs - unwantedSinceMs.computeIfAbsent(instance.id(), _ -> nowMs))
                : null;
    }

    private void reconcile(Settings rules, LoadSnapshot next) {
        Map<String, NodeId> joined = new HashMap<>();
        next.nodes().stream()
                .filter(node -> node.spec().launchId() != null)
                .forEach(node -> joined.put(node.spec().launchId(), node.spec().id()));
        for (Instance instance : List.copyOf(instances.values())) {
            NodeId node = joined.get(instance.id());
            if (node != null && !node.equals(instance.node()) && instance.phase() != Instance.Phase.STOPPING) {
                put(new Instance(instance.id(), instance.type(), Instance.Phase.JOINED, node));
                deadlinesMs.remove(instance.id());
                backoff.succeeded(instance.type());
            }
        }
        for (String id : List.copyOf(instances.keySet())) {
            Instance instance = requireNonNull(instances.get(id));
            if (instance.phase() == Instance.Phase.JOINED
                    && !joined.containsKey(id)
                    && next.gone().contains(instance.node())) {
                end(instance, "its node has left the cluster");
            } else if (instance.isUnderWay()
                    && rules.types.stream().noneMatch(type -> type.name().equals(instance.type()))) {
                end(instance, "its node type is no longer configured");
            } else if (instance.isUnderWay()
                    && instance.phase() != Instance.Phase.QUEUED
                    && nowMs >= deadlinesMs.computeIfAbsent(id, _ -> nowMs + rules.launchTimeoutMs)) {
                String what = instance.phase() == Instance.Phase.ORDERED
                        ? "the provider did not answer"
                        : "its node did not join";
                fail(instance, what + " within " + rules.launchTimeoutMs / 1000 + " s");
            }
        }
    }

    private void launch(Plan.Launch wanted, List<PlannerInput.NodeType> types) {
        PlannerInput.NodeType type = types.stream()
                .filter(each -> each.name().equals(wanted.type()))
                .findFirst()
                .orElseThrow();
        int perLaunch = type.perLaunch();
        String reason = LaunchReasons.of(wanted.reason(), type, requireNonNull(load));
        for (int left = wanted.count(), size; left > 0; left -= size) {
            // A smaller launch makes up for the nodes that others have lost.
            size = (left - 1) % perLaunch + 1;
            String launch = prefix + "-" + ++lastLaunch;
            for (int index = 0; index < size; index++) {
                put(new Instance(Instance.idOf(launch, index), wanted.type(), Instance.Phase.ORDERED, null));
            }
            Instance first = requireNonNull(instances.get(launch));
            note(ClusterEvent.Kind.LAUNCH, first, reason);
            post(head(), orderFor(first));
        }
    }

    private List<ScalingDecision.Retirement> retirements(Plan plan, Map<String, NodeId> members) {
        List<ScalingDecision.Retirement> retire = new ArrayList<>();
        for (Plan.Termination termination : plan.terminate()) {
            NodeId node = members.get(termination.node());
            Instance pending = instances.get(termination.node());
            if (node != null) {
                Drain.Mode mode =
                        termination.reason() instanceof Plan.Removal.Idle ? Drain.Mode.IF_IDLE : Drain.Mode.WHEN_FREE;
                retire.add(new ScalingDecision.Retirement(
                        node, new Drain(mode, 0, termination.reason().text())));
            } else if (pending != null && pending.isUnderWay()) {
                end(pending, termination.reason().text());
            }
        }
        return retire;
    }

    /** Notes each obstacle when it appears, and not again while it lasts or keeps coming back. */
    private void noteUnmet(Plan plan) {
        long timeMs = requireNonNull(load).timeMs();
        unmetSeenMs.values().removeIf(seenMs -> timeMs - seenMs > UNMET_FORGOTTEN_MS);
        for (Plan.Unmet each : Stream.concat(plan.unmet().stream(), plan.unmetFloor().stream())
                .limit(EVENTS_KEPT / 10)
                .toList()) {
            String subject = each.demand().resources().inWords();
            if (unmetSeenMs.put(subject + each.reason().text(), timeMs) == null) {
                note(ClusterEvent.Kind.UNMET, subject, each.reason().text());
            }
        }
    }

    private void provisioned(ToRecord.Provisioned answer) {
        List<Instance> all = ofLaunch(answer.launch());
        List<Instance> underWay = all.stream().filter(Instance::isUnderWay).toList();
        if (answer.stopped() && !all.isEmpty() && all.getFirst().phase() == Instance.Phase.STOPPING) {
            if (answer.error() == null) {
                all.forEach(instance -> instances.remove(instance.id()));
                queuedFor.remove(answer.launch());
            } else if (!events.getLast().reason().endsWith(answer.error())) {
                note(
                        ClusterEvent.Kind.STOP,
                        all.getFirst(),
                        "it is tried again, as the provider failed: " + answer.error());
            }
        } else if (!answer.stopped() && !underWay.isEmpty()) {
            Instance first = underWay.getFirst();
            if (answer.error() != null) {
                fail(first, "the provider failed: " + answer.error());
                sendDecision(List.of(), true);
            } else if (answer.queued() == null) {
                underWay.forEach(instance -> put(instance.in(Instance.Phase.STARTING)));
            } else if (first.phase() != Instance.Phase.STARTING) {
                for (Instance instance : underWay) {
                    put(instance.in(Instance.Phase.QUEUED));
                    deadlinesMs.remove(instance.id());
                }
                if (!answer.queued().equals(queuedFor.put(answer.launch(), answer.queued()))) {
                    note(ClusterEvent.Kind.QUEUED, first, answer.queued());
                }
            }
        }
    }

    /** Gives up every node of the instance's launch that has not joined. */
    private void fail(Instance instance, String why) {
        note(
                ClusterEvent.Kind.LAUNCH_FAILED,
                instance,
                why + "; the type rests for " + backoff.failed(instance.type(), nowMs) / 1000 + " s");
        ofLaunch(instance.launch()).stream()
                .filter(Instance::isUnderWay)
                .forEach(each -> end(each, "its launch was given up"));
    }

    /** The provider can only stop a launch whole, so that waits for the last of its nodes. */
    private void end(Instance instance, String why) {
        put(instance.in(Instance.Phase.ENDED));
        deadlinesMs.remove(instance.id());
        List<Instance> all = ofLaunch(instance.launch());
        if (all.stream().allMatch(each -> each.phase() == Instance.Phase.ENDED)) {
            all.forEach(each -> put(each.in(Instance.Phase.STOPPING)));
            note(ClusterEvent.Kind.STOP, all.getFirst(), why);
            post(head(), new ToNode.Provision(instance.launch(), null));
        }
    }

    private List<Instance> ofLaunch(String launch) {
        return IntStream.iterate(0, index -> index + 1)
                .mapToObj(index -> instances.get(Instance.idOf(launch, index)))
                .takeWhile(Objects::nonNull)
                .toList();
    }

    private ToNode.Provision orderFor(Instance instance) {
        return instance.phase() == Instance.Phase.STOPPING
                ? new ToNode.Provision(instance.launch(), null)
                : new ToNode.Provision(
                        instance.launch(),
                        instance.type(),
                        ofLaunch(instance.launch()).size(),
                        instance.phase() != Instance.Phase.ORDERED);
    }

    /** The head that runs the ledger calls the provider. */
    private NodeId head() {
        return requireNonNull(load).ledger().node();
    }

    private void sendDecision(List<ScalingDecision.Retirement> retire, boolean wantsSnapshot) {
        post(
                LedgerId.CURRENT,
                new ScalingDecision(
                        load == null ? 0 : load.ledger().epoch(),
                        load == null ? 0 : load.number(),
                        retire,
                        kept,
                        vouchedFor(),
                        List.copyOf(events),
                        wantsSnapshot));
    }

    private List<NodeId> vouchedFor() {
        Stream<NodeId> own = in(Instance.Phase.JOINED).map(instance -> requireNonNull(instance.node()));
        return Stream.concat(own, newcomers().filter(node -> !isOwn(node)).map(NodeSpec::id))
                .toList();
    }

    private Stream<NodeSpec> newcomers() {
        return load == null
                ? Stream.empty()
                : load.nodes().stream().filter(node -> !node.admitted()).map(LoadSnapshot.Node::spec);
    }

    private boolean isOwn(NodeSpec node) {
        return requireNonNull(node.launchId()).startsWith(prefix + "-");
    }

    /** A former head may carry out a launch after this one has stopped it. Nobody vouches for its node, so it has no work. */
    private void stopStrays() {
        newcomers()
                .filter(this::isOwn)
                .map(node -> Instance.launchOf(requireNonNull(node.launchId())))
                .filter(launch -> !instances.containsKey(launch))
                .forEach(launch -> post(head(), new ToNode.Provision(launch, null)));
    }

    private Stream<Instance> in(Instance.Phase phase) {
        return instances.values().stream().filter(instance -> instance.phase() == phase);
    }

    private void put(Instance instance) {
        instances.put(instance.id(), instance);
    }

    private void note(ClusterEvent.Kind kind, Instance instance, String reason) {
        note(kind, instance.type() + "-" + instance.id(), reason);
    }

    private void note(ClusterEvent.Kind kind, String subject, String reason) {
        events.add(new ClusterEvent(requireNonNull(load).timeMs(), kind, subject, reason));
        if (events.size() > EVENTS_KEPT) {
            events.remove();
        }
    }

    private void post(Address to, Message message) {
        out.add(new Frame(RecordId.AUTOSCALER, to, null, 0, 0, List.of(message)));
    }

    private List<Frame> takeFrames() {
        List<Frame> frames = List.copyOf(out);
        out.clear();
        return frames;
    }

    @Override
    public List<Frame> tick() {
        if (revisions != null) {
            if (load != null && ++ticks % TICKS_TO_REPEAT == 0) {
                instances.values().stream()
                        .filter(instance -> instance.isUnderWay() || instance.phase() == Instance.Phase.STOPPING)
                        .map(this::orderFor)
                        .distinct()
                        .forEach(order -> post(head(), order));
                stopStrays();
            }
            sendDecision(List.of(), true);
        }
        return takeFrames();
    }

    @Override
    public @Nullable State state() {
        return prefix == null
                ? null
                : new State(prefix, lastLaunch, List.copyOf(instances.values()), List.copyOf(events));
    }

    @Override
    public boolean live() {
        return prefix != null;
    }
}
