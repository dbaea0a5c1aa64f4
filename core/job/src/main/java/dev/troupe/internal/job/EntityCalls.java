package dev.troupe.internal.job;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.ActorListing;
import dev.troupe.internal.wire.EntityCall;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.KindDefinition;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RecordAnswer;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Thrown;
import dev.troupe.internal.wire.ToJob;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.wire.ToRecord;
import dev.troupe.internal.wire.WaitReason;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes calls to entities from their submission to their outcome. A call is sent again until some host answers it, which is
 * safe as a shard stores each answer with its effect, under the call's number. Where shards are is asked of the kind's record
 * once, and again only when a host has turned a call back or is lost.
 */
final class EntityCalls {
    /** How much may be on its way to one shard. A host's own job has no such bound, as the calls ahead may be waiting for its next. */
    private static final int WINDOW = 2048;

    private static final long WINDOW_BYTES = 1 << 20;

    /** While a host has this many of our calls, the next ones gather into one batch, for a tick at most. */
    private static final int ENOUGH_UNDER_WAY = 16;

    private static final long ASK_AGAIN_MS = 50;

    /** A call that has been through this many crashes goes alone, so that the next crash tells. */
    private static final int SUSPECT_AT_CRASHES = 3;

    private static final int MOST_CRASHES = 10;
    private static final String UNKNOWN = "; it may have taken effect";

    private final JobSettings settings;
    private final EventLoop loop;
    private final JobPeers peers;
    private final RecordRequests records;
    private final TaskLifecycle tasks;
    private final Map<String, CalledKind> kinds = new LinkedHashMap<>();
    private final Map<RefId, EntityLane.Call> unanswered = new HashMap<>();

    /** The lanes that have calls to send. They are looked at if one is new among them, when a host is running out of calls, and at a tick. */
    private final Set<EntityLane> backlog = new LinkedHashSet<>();

    private boolean due;
    private EntityLane.@Nullable Call suspectAtLarge;

    /** When the driver started that brought this job's code, since the epoch; zero if that is not known. */
    long startedMs;

    /** Whether this is the job of a host. */
    boolean hosting;

    EntityCalls(JobSettings settings, EventLoop loop, JobPeers peers, RecordRequests records, TaskLifecycle tasks) {
        this.settings = settings;
        this.loop = loop;
        this.peers = peers;
        this.records = records;
        this.tasks = tasks;
    }

    private CalledKind kindOf(String name) {
        return kinds.computeIfAbsent(name, _ -> new CalledKind(peers.job, name, hosting));
    }

    void define(JobProcess from, JobRequest.DefineKind request, Consumer<JobReply> answer) {
        CalledKind kind = kindOf(request.kind());
        KindDefinition definition = KindDefinition.of(request, settings.code());
        // A task's lambda is never the driver's own, though it most likely does the same.
        if (from.node == null ? kind.defined != null && definition.isSameAs(kind.defined) : kind.leastVersion > 0) {
            answer.accept(new JobReply.Done());
            return;
        }
        records.ask(
                kind.record(),
                new ToRecord.Define(definition, startedMs, !hosting && startedMs > 0),
                answer,
                listed -> {
                    RecordAnswer.Shards shards = learn(kind, listed);
                    if (shards.version() == 0) {
                        answer.accept(new JobReply.Unavailable(requireNonNull(shards.refusal())));
                    } else {
                        kind.defined = definition;
                        kind.leastVersion = shards.version();
                        answer.accept(new JobReply.Done());
                    }
                });
    }

    /** Passes on the report of this job's own host, and says when its record no longer has it. */
    void report(JobRequest.Hosting request, Consumer<JobReply> answer, Runnable dismissed) {
        CalledKind kind = kindOf(request.kind());
        records.ask(kind.record(), new ToRecord.Hosting(request.report()), null, listed -> {
            RecordAnswer.Shards shards = learn(kind, listed);
            kind.leastVersion = Math.max(kind.leastVersion, shards.asker());
            startedMs = Math.max(startedMs, shards.startedMs());
            answer.accept(shards.asker() == 0 ? new JobReply.Halt() : new JobReply.Assigned(shards));
            if (shards.asker() == 0) {
                dismissed.run();
            }
        });
    }

    private RecordAnswer.Shards learn(CalledKind kind, ToJob.Listed listed) {
        RecordAnswer.Shards shards = (RecordAnswer.Shards) requireNonNull(listed.more());
        kind.lanes.forEach(lane -> lane.learn(shards.assignments().get(lane.shard)));
        due = true;
        return shards;
    }

    void call(JobProcess from, FromProcess.CallEntity order) {
        EntityCall content = order.call();
        CalledKind kind = kindOf(content.kind());
        Invocation invocation = new Invocation(
                new Payload.Inline(content.function(), List.of()), List.of(), Invocation.Form.VALUE, order.site());
        JobTask task = tasks.create(from, order.id(), invocation, 1, kind.callOptions, kind);
        tasks.backPressure().submitted(task, from, order.parent());
        kind.unfinishedCalls++;
        EntityLane lane = kind.lanes.get(EntityCall.shardOf(content.key()));
        EntityLane.Call call = lane.add(task, content);
        boolean isFirst = backlog.add(lane);
        due |= isFirst && (lane.worker == null || lane.worker.entityCallsOut < ENOUGH_UNDER_WAY);
        call.held = tasks.durable()
                .identify(
                        task,
                        content,
                        from,
                        order.parent(),
                        (request, known) -> {
                            call.held = false;
                            call.known = known;
                            if (content.request() == null
                                    && content.mode() != EntityCall.Mode.READ
                                    && request != null) {
                                call.content = content.withRequest(EntityCall.OF_A_DURABLE_JOB + request);
                            }
                        },
                        () -> due = true);
    }

    void probe(FromProcess.Probe probe) {
        EntityLane lane = kindOf(probe.kind()).lanes.get(EntityCall.shardOf(probe.key()));
        if (lane.worker != null && !lane.sent.isEmpty()) {
            peers.tell(lane.worker, new ToProcess.Probe(probe.key(), probe.waits()));
        }
    }

    void probe(JobTask task, List<EntityCall.Wait> waits) {
        EntityLane.Call call = unanswered.get(task.id);
        if (call != null) {
            probe(new FromProcess.Probe(call.content.kind(), call.content.key(), waits));
        }
    }

    void answered(JobProcess host, FromProcess.EntityAnswer answer) {
        EntityLane.Call call = unanswered.get(answer.id());
        if (call == null || !host.equals(call.lane.worker)) {
            return;
        }
        Outcome outcome = answer.outcome();
        takeBack(call, outcome == null);
        if (outcome instanceof Failure failure) {
            fail(call, failure.kind(), "failed: " + failure.message(), failure.cause());
        } else if (outcome != null && call.task.isUnfinished()) {
            tasks.finish(call.task, List.of(outcome));
        }
    }

    private void fail(EntityLane.Call call, Failure.Kind kind, String how, @Nullable Thrown cause) {
        if (call.task.isUnfinished()) {
            String subject = "call " + call.task.id + " to " + EntityCall.label(call.content.kind(), call.content.key())
                    + ", submitted at " + call.task.invocation.site() + ", ";
            tasks.fail(call.task, new Failure(kind, subject + how, cause));
        }
    }

    private void takeBack(EntityLane.Call call, boolean again) {
        unanswered.remove(call.task.id);
        int left = --requireNonNull(call.lane.worker).entityCallsOut;
        call.lane.answered(call, again);
        suspectAtLarge = call.equals(suspectAtLarge) ? null : suspectAtLarge;
        if (!call.lane.waiting.isEmpty()) {
            backlog.add(call.lane);
        }
        due |= again || left < ENOUGH_UNDER_WAY || call.lane.sent.size() >= WINDOW / 2;
    }

    void workerLost(JobProcess worker, String cause, boolean crashed) {
        for (CalledKind kind : kinds.values()) {
            for (EntityLane lane : kind.lanes) {
                if (!worker.equals(lane.worker)) {
                    continue;
                }
                lane.closedUpTo = Math.max(lane.closedUpTo, lane.epoch);
                for (EntityLane.Call call : List.copyOf(lane.sent)) {
                    takeBack(call, true);
                    if (crashed && ++call.crashes >= MOST_CRASHES) {
                        fail(
                                call,
                                Failure.Kind.WORKER_LOST,
                                "was given up, as " + MOST_CRASHES + " JVMs have crashed while they had it: " + cause
                                        + UNKNOWN,
                                null);
                    } else if (call.crashes >= SUSPECT_AT_CRASHES) {
                        // Other jobs' suspects come back at other times.
                        call.delayMs = Math.floorMod(
                                Long.hashCode((peers.job.value() + call.crashes) * 0x9E3779B97F4A7C15L),
                                100 * call.crashes);
                    }
                }
            }
        }
    }

    /** Returns whether there was anything to look at. */
    boolean flush() {
        if (!due || backlog.isEmpty()) {
            due = false;
            return false;
        }
        due = false;
        for (EntityLane lane : List.copyOf(backlog)) {
            send(lane);
            if (lane.next() == null) {
                backlog.remove(lane);
            }
        }
        return true;
    }

    private void send(EntityLane lane) {
        if (lane.next() == null
                || (lane.sent.isEmpty() ? !attach(lane) : !lane.isPlaced() || lane.assignment.epoch() != lane.epoch)) {
            return;
        }
        JobProcess worker = requireNonNull(lane.worker);
        for (EntityLane.Call call = lane.next(); call != null && mayLeave(call); call = lane.next()) {
            lane.waiting.remove();
            call.firstSentMs = Math.min(call.firstSentMs, loop.nowMs);
            if (loop.nowMs - call.firstSentMs > EntityCall.REMEMBERED_MS / 2) {
                fail(call, Failure.Kind.WORKER_LOST, "has lost its host after more than 12 hours" + UNKNOWN, null);
                continue;
            }
            suspectAtLarge = call.crashes >= SUSPECT_AT_CRASHES ? call : suspectAtLarge;
            lane.sent.add(call);
            lane.sentBytes += call.content.weight();
            worker.entityCallsOut++;
            unanswered.put(call.task.id, call);
            call.task.attemptsMade++;
            peers.tell(
                    worker,
                    new ToProcess.CallEntity(
                            call.task.id,
                            call.content,
                            lane.epoch,
                            call.number,
                            lane.sent.getFirst().number,
                            hosting,
                            call.known));
        }
    }

    private boolean mayLeave(EntityLane.Call call) {
        if (call.delayMs > 0) {
            call.notBeforeMs = loop.nowMs + call.delayMs;
            call.delayMs = 0;
        }
        return !call.held
                && (hosting
                        || (call.lane.sent.size() < WINDOW
                                && call.lane.sentBytes < WINDOW_BYTES
                                && loop.nowMs >= call.notBeforeMs
                                && (call.crashes < SUSPECT_AT_CRASHES || suspectAtLarge == null)));
    }

    /** Returns whether a lane with nothing under way has a host. If not, the record is asked. */
    private boolean attach(EntityLane lane) {
        ActorListing.Place place = lane.assignment.place();
        if (lane.isPlaced() && !peers.introduce(requireNonNull(place).node())) {
            lane.closedUpTo = lane.assignment.epoch();
        }
        if (!lane.isPlaced()) {
            ask(lane.kind);
            return false;
        }
        lane.worker = peers.worker(requireNonNull(place).worker(), place.node());
        lane.epoch = lane.assignment.epoch();
        return true;
    }

    private static Stream<EntityLane> unplaced(CalledKind kind) {
        return kind.lanes.stream().filter(lane -> !lane.isPlaced() && lane.next() != null);
    }

    private void ask(CalledKind kind) {
        if (kind.asking || loop.nowMs < kind.askAtMs) {
            return;
        }
        kind.asking = true;
        records.ask(
                kind.record(),
                new ToRecord.Want(unplaced(kind).map(lane -> lane.shard).toList()),
                null,
                listed -> {
                    kind.asking = false;
                    kind.askAtMs = loop.nowMs + ASK_AGAIN_MS;
                    String refusal = learn(kind, listed).refusal();
                    for (EntityLane lane : refusal == null
                            ? List.<EntityLane>of()
                            : unplaced(kind).toList()) {
                        for (EntityLane.Call call : List.copyOf(lane.waiting)) {
                            fail(
                                    call,
                                    Failure.Kind.UNSCHEDULABLE,
                                    "has no host: " + refusal + (call.task.attemptsMade > 0 ? UNKNOWN : ""),
                                    null);
                        }
                    }
                });
    }

    /** Says what a call that has no outcome is waiting for. */
    WaitReason reasonOf(JobTask task) {
        EntityLane.Call call = unanswered.get(task.id);
        JobProcess host = call == null ? null : call.lane.worker;
        if (call != null && host != null) {
            return new WaitReason.Placed(
                    "is with " + EntityCall.label(call.content.kind(), call.content.key())
                            + ", or waits for its storage,",
                    List.of(peers.nameOf(requireNonNull(host.node))));
        }
        CalledKind kind = (CalledKind) requireNonNull(task.target);
        return unplaced(kind).findAny().isPresent()
                ? new WaitReason.Delayed("a host of " + kind.label() + ", which 'troupe list entities' shows")
                : new WaitReason.BehindCalls(kind.label());
    }

    void tick() {
        due = true;
    }

    boolean anyKnown() {
        return !kinds.isEmpty();
    }

    boolean anyUnfinished() {
        return kinds.values().stream().anyMatch(kind -> kind.unfinishedCalls > 0);
    }

    boolean busy() {
        return !backlog.isEmpty();
    }
}
