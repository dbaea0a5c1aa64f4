package dev.troupe.it.simulator;

import dev.troupe.Checkpointed;
import dev.troupe.internal.session.core.RefState;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Thrown;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.internal.worker.core.Execution;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The thread of one attempt at a task, a call or a constructor: it reads the arguments, and follows its plan. */
final class Run extends Script {
    static final String FLAKY = "Flaky";

    /** What the worker's core knows it as. */
    final class Attempt extends Execution {
        private final List<RefState> held;

        Attempt(JobSender job) {
            super(job, Run.this.work);
            held = session.table.accept(refsReceived());
            session.received.addAll(refsReceived());
        }

        Run run() {
            return Run.this;
        }

        @Override
        protected List<Outcome> results() {
            session.share(nested);
            return results.isEmpty() ? List.of(Payload.NOTHING) : List.copyOf(results);
        }

        @Override
        protected boolean isPlain() {
            return results.stream()
                    .allMatch(result -> result instanceof Payload.Inline inline
                            && inline.refs().isEmpty());
        }

        @Override
        protected void abandonResults() {
            for (Outcome result : results) {
                if (result instanceof Payload.Stored stored) {
                    session.send(new FromProcess.Abandon(stored.blob()));
                }
            }
            results.clear();
        }

        @Override
        protected void dropRefs() {
            if (startNanos == 0) {
                note("goes back unstarted");
                worker.runs.remove(Run.this);
            }
            stop();
            held.forEach(session.table::drop);
        }

        @Override
        protected void interrupt(boolean fenced) {
            note("is interrupted");
            killedMs = fenced ? Math.min(killedMs, world.nowMs()) : killedMs;
            if (!plan.stubborn || !begun || blocked) {
                world.time.after(0, Run.this::abort);
            }
        }
    }

    final Plan plan;
    final SimulatedWorker worker;
    final ToProcess.Work work;
    final Attempt attempt;
    private final List<Outcome> results = new ArrayList<>();

    /** The refs inside its results. */
    private final List<SimulatedRef> nested = new ArrayList<>();

    private boolean begun;
    private boolean blocked;
    private boolean ended;

    /** How many calls its actor had finished with this one; zero if the result shows nothing of that. */
    private int callsDone;

    /** What it does when there may be room for it to step back; null unless it waits for that. */
    private Runnable returning;

    private long killedMs = Long.MAX_VALUE;

    /** Zero until a thread has taken it up. */
    long startNanos;

    boolean threw;

    /** The job has interrupted it, so its report must count for nothing. */
    boolean calledOff;

    /** Someone has read a value that it made. */
    boolean seen;

    Run(World world, SimulatedWorker worker, SimulatedSession session, Execution.JobSender job, ToProcess.Work work) {
        super(world, session);
        this.worker = worker;
        this.work = work;
        plan = world.history.plan(work.id());
        attempt = new Attempt(job);
    }

    @Override
    Run run() {
        return this;
    }

    /** Returns whether it has ignored its actor's kill for so long that the job frees the actor's resources. */
    boolean isGivenUp() {
        return plan.stubborn && world.nowMs() - killedMs >= 1000;
    }

    /** Returns the actor that it is a call to. */
    SimulatedActor actor() {
        return (SimulatedActor) attempt.slot().actor();
    }

    @Override
    void blocked(boolean value) {
        if (blocked != value) {
            blocked = value;
            worker.core.waits(attempt, value ? 1 : -1).forEach(Execution::retire);
            worker.startThreads();
        }
    }

    void start() {
        startNanos = worker.nowNanos();
        if (session.bypass != null) {
            session.bypass.starting(attempt);
        }
        if (work instanceof ToProcess.Run) {
            past.add(plan.past);
        }
        world.time.after(0, () -> {
            if (!isRunning()) {
                abort();
            } else if (work instanceof ToProcess.Save) {
                save();
            } else {
                readArgument(0);
            }
        });
    }

    private ToProcess.Recording recording() {
        return work instanceof ToProcess.Run run ? run.recording() : ToProcess.Recording.NONE;
    }

    private void readArgument(int index) {
        if (index == work.arguments().size() && recording() == ToProcess.Recording.START_AND_RESULTS) {
            ask(new JobRequest.Starting(work.id()), reply -> {
                if (reply instanceof JobReply.Halt) {
                    abort();
                } else {
                    begin();
                }
            });
            return;
        } else if (index == work.arguments().size()) {
            begin();
            return;
        }
        ToProcess.Argument argument = work.arguments().get(index);
        Fact input = restores() && index == plan.inputs.size() ? stateIn(argument.id()) : plan.inputs.get(index);
        Invariant.VALUE_IS_RIGHT.require(argument.id().equals(input.id), plan.id, "was given the wrong argument");
        session.read(input, argument.value(), refs -> {
            if (isRunning() && refs != null) {
                take(refs);
                readArgument(index + 1);
            } else if (isRunning()) {
                missed(argument, () -> readArgument(index + 1));
            }
        });
    }

    private void missed(ToProcess.Argument argument, Runnable next) {
        note("cannot read an argument");
        switch (attempt.missed(argument)) {
            case BOUNCE ->
                sleep(SimulatedSession.PAUSE_AFTER_MISS_MS, () -> {
                    attempt.bounce();
                    end();
                });
            case FAIL -> fail(new Failure(Failure.Kind.OBJECT_LOST, "its saved state is lost"));
            case FETCH -> {
                worker.startThreadIf(worker.core.stepAside(attempt, worker.nowNanos()), attempt.slot());
                SimulatedRef ref = session.borrow(argument.id());
                hand.add(ref);
                get(ref, failure -> {
                    release(ref);
                    if (failure == null) {
                        stepBack(next);
                    } else {
                        fail(failure);
                    }
                });
            }
        }
    }

    private void stepBack(Runnable next) {
        if (worker.core.stepBack(attempt)) {
            next.run();
        } else {
            returning = () -> stepBack(next);
        }
    }

    void wake() {
        if (returning != null) {
            sleep(0, returning);
            returning = null;
        }
    }

    private boolean restores() {
        return work instanceof ToProcess.Construct construct && construct.restores();
    }

    private Fact stateIn(RefId id) {
        Fact known = world.history.fact(id);
        return known == null ? world.history.add(new Fact(id, Fact.Kind.STATE, session.job)) : known;
    }

    private void save() {
        note("saves its state");
        plan.saves++;
        if (plan.failsToSave) {
            fail(new Failure(Failure.Kind.TASK_FAILED, "the books are open"));
        } else if (actor() instanceof SimulatedActor.Saving saving) {
            packState(saving, state -> {
                results.add(state);
                end();
            });
        } else {
            end();
        }
    }

    private void packState(SimulatedActor.Saving actor, Consumer<Payload> then) {
        Fact state = stateIn(session.mintId(1));
        state.calls = actor.save();
        boolean large = world.departures.statesAreLarge || dice.chance(world.scenario.large());
        pack(new Value(state, null, List.of()), large, then);
    }

    private void construct() {
        SimulatedActor actor = plan.checkpointed ? new SimulatedActor.Saving() : new SimulatedActor();
        if (restores()) {
            ((SimulatedActor.Saving) actor)
                    .restore(stateIn(work.arguments().getLast().id()).calls);
        }
        if (attempt.constructed(actor, List.of(plan.checkpointed ? Checkpointed.class.getName() : "Actor"))) {
            packState((SimulatedActor.Saving) actor, state -> {
                attempt.handOver(state);
                end();
            });
        } else {
            end();
        }
    }

    private void checkState() {
        int calls = restores() ? stateIn(work.arguments().getLast().id()).calls : 0;
        Invariant.MOVED_STATE_IS_INTACT.require(
                calls == plan.callsBegun || new Causes(world).mayHaveLostState(plan), plan.id, "has forgotten calls");
        Invariant.STATE_IS_NOT_OLDER_THAN_RESULTS.require(
                calls >= plan.callsShown || worker.node.lost,
                plan.id,
                "has forgotten calls whose results were passed on");
    }

    private void begin() {
        if (work.function() != null) {
            // A local child's function does not list its refs.
            Value function = world.history.decode(work.function());
            take(
                    work instanceof ToProcess.Run && function != null
                            ? function.refs()
                            : work.function().refs());
        }
        attempt.argumentsRead();
        begun = true;
        note("starts");
        if (work instanceof ToProcess.Construct && plan.checkpointed) {
            checkState();
        }
        int earlier = world.history.started(this);
        if (attempt.slot().isConcurrent()) {
            worker.startThreadIf(worker.core.begun(attempt, worker.nowNanos()), attempt.slot());
        }
        sleep(
                earlier < plan.overruns ? plan.overrunMs : plan.durationMs,
                () -> body().make(this, () -> conclude(earlier)));
    }

    private Workload.Move body() {
        return plan.body == null ? (_, next) -> play(plan.moves, next) : plan.body;
    }

    private void conclude(int earlierStarts) {
        if (earlierStarts < plan.crashes) {
            note("crashes its JVM");
            if (dice.chance(0.5)) {
                worker.flushLast();
            }
            worker.crash();
        } else if (earlierStarts < plan.throwings) {
            note("throws");
            threw = true;
            plan.thrown++;
            fail(new Failure(Failure.Kind.TASK_FAILED, FLAKY, new Thrown(List.of(FLAKY), FLAKY, new byte[0])));
        } else if (work instanceof ToProcess.Construct) {
            construct();
        } else {
            keepRefs();
            packResults();
        }
    }

    /** An actor keeps some of the refs that it is given, until a later call replaces them. */
    private void keepRefs() {
        if (plan.target != null && worker.ownerOf(attempt.slot()).equals(session) && dice.chance(0.5)) {
            ((SimulatedActor) attempt.slot().actor()).home = session;
            List<SimulatedRef> kept = actor().kept;
            kept.forEach(session::discard);
            kept.clear();
            session.share(some(1, Fact::isLeaf)).forEach(id -> kept.add(session.use(id)));
        }
    }

    private void packResults() {
        if (results.size() == plan.results.size()) {
            List<Payload.Stored> large = results.stream()
                    .filter(Payload.Stored.class::isInstance)
                    .map(Payload.Stored.class::cast)
                    .toList();
            if (recording() == ToProcess.Recording.NONE || large.isEmpty()) {
                end();
            } else {
                ask(new JobRequest.Shelve(work.id(), large), _ -> end());
            }
            return;
        }
        Fact result = plan.results.get(results.size());
        List<SimulatedRef> inner = some(result.nests ? dice.between(1, 2) : 0, Fact::travels);
        nested.addAll(inner);
        pack(new Value(result, this, SimulatedSession.idsOf(inner)), result.large, payload -> {
            results.add(payload);
            packResults();
        });
    }

    void abort() {
        fail(new Failure(Failure.Kind.TASK_FAILED, "it was interrupted"));
    }

    private void fail(Failure failure) {
        if (!ended && worker.alive) {
            attempt.abandonResults();
            attempt.fail(failure, false);
            end();
        }
    }

    private void end() {
        ended = true;
        halt();
        note("ends");
        blocked(false);
        worker.runs.remove(this);
        if (plan.target != null && begun) {
            callsDone = actor().calls
                    - (int) worker.running()
                            .filter(other -> other.begun && other.work.lease().equals(work.lease()))
                            .count();
        }
        long tookNanos = world.waits != null ? 1000 : worker.nowNanos() - startNanos + 100_000;
        if (session.bypass != null && session.bypass.concerns(attempt)) {
            session.bypass.ending(attempt, tookNanos);
        }
        Execution next = worker.core.finish(attempt, tookNanos, worker.nowNanos());
        attempt.leave();
        worker.takeUp(next);
    }

    /** The worker has sent the last word on it. */
    void reported() {
        if (callsDone > 0 && !worker.node.lost && !worker.stoppedLeases.contains(work.lease())) {
            plan.target.callsShown = Math.max(plan.target.callsShown, callsDone);
        }
    }

    private void note(String what) {
        world.history.note(plan.id, what, worker);
    }
}
