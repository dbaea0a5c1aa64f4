package dev.troupe.it.simulator;

import dev.troupe.Checkpointed;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Heritage;
import dev.troupe.internal.wire.Outcome;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Thrown;
import dev.troupe.internal.wire.ToProcess;
import dev.troupe.it.simulator.SessionModel.Cell;
import java.util.ArrayList;
import java.util.List;

/** One attempt at a task, a call or a constructor in a worker: it reads the arguments, follows its plan, and reports. */
final class Run extends Script {
    static final String FLAKY = "Flaky";

    final Plan plan;
    final WorkerModel worker;
    final WorkerModel.Slot slot;
    private final ToProcess.Work work;
    private final List<Cell> held;
    private final List<Outcome> results = new ArrayList<>();
    private boolean answered;
    private boolean over;
    private boolean wasHeld;
    boolean begun;

    /** It waits for a lost argument, and holds back only its own caller. */
    boolean aside;

    /** What it does once it has its argument and there is room again; null until then. */
    Runnable returning;

    boolean blocked;
    boolean threw;

    /** The job has interrupted it, so its report must count for nothing. */
    boolean calledOff;

    /** Someone has read a value that it made. */
    boolean seen;

    Run(World world, WorkerModel worker, WorkerModel.Slot slot, SessionModel session, ToProcess.Work work) {
        super(world, session);
        this.worker = worker;
        this.slot = slot;
        this.work = work;
        plan = world.history.plan(work.id());
        List<RefId> refs = new ArrayList<>(
                work.function() == null ? List.of() : work.function().refs());
        work.arguments().forEach(argument -> refs.addAll(argument.value().refs()));
        held = session.accept(refs);
    }

    @Override
    Run run() {
        return this;
    }

    AttemptId asParent() {
        return new AttemptId(
                work.id(), work instanceof ToProcess.Run task ? task.attempt() : slot.construct.incarnation());
    }

    Heritage heritage() {
        return work instanceof ToProcess.Run task ? task.heritage() : slot.construct.heritage();
    }

    AttemptId asCaller() {
        return slot.construct == null ? asParent() : new AttemptId(slot.construct.id(), slot.construct.incarnation());
    }

    @Override
    void blocked(boolean value) {
        blocked = value;
        worker.review(slot);
    }

    void start() {
        world.time.after(0, () -> {
            if (isRunning()) {
                readArgument(0);
            } else {
                abort();
            }
        });
    }

    private void readArgument(int index) {
        if (work instanceof ToProcess.Save) {
            save();
            return;
        }
        if (index == work.arguments().size()) {
            worker.stepBack(this, unlessStopped(this::begin));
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
                missed(argument.id(), index);
            }
        });
    }

    private boolean restores() {
        return work instanceof ToProcess.Construct construct && construct.restores();
    }

    private Fact stateIn(RefId id) {
        Fact known = world.history.fact(id);
        return known == null ? world.history.add(new Fact(id, Fact.Kind.STATE, session.job)) : known;
    }

    private void save() {
        begun = true;
        note("saves its state");
        plan.saves++;
        if (!plan.checkpointed) {
            finish(List.of(Payload.NOTHING));
            return;
        }
        Fact state = stateIn(session.mintId(1));
        state.calls = slot.calls;
        pack(
                new Value(state, null, List.of()),
                !slot.construct.detached() && dice.chance(world.scenario.large()),
                payload -> finish(List.of(payload)));
    }

    private void restore() {
        slot.calls = restores() ? stateIn(work.arguments().getLast().id()).calls : 0;
        Invariant.MOVED_STATE_IS_INTACT.require(
                !plan.checkpointed || slot.calls == plan.callsBegun || new Causes(world).mayHaveLostState(plan),
                plan.id,
                "has forgotten calls");
        Invariant.STATE_IS_NOT_OLDER_THAN_RESULTS.require(
                !plan.checkpointed || slot.calls >= plan.callsShown || worker.node.lost,
                plan.id,
                "has forgotten calls whose results were passed on");
    }

    Object caller() {
        return work instanceof ToProcess.Invoke call ? List.of(session.job.id, call.caller()) : this;
    }

    boolean saves() {
        return work instanceof ToProcess.Save;
    }

    /** A task whose argument is lost goes back. A call must keep its place, so it waits. */
    private void missed(RefId argument, int index) {
        note("cannot read an argument");
        if (work instanceof ToProcess.Run) {
            sleep(SessionModel.PAUSE_AFTER_MISS_MS, () -> end(new FromProcess.Bounced(work.lease(), work.id())));
            return;
        }
        aside = true;
        worker.advance(slot);
        Cell cell = session.use(argument);
        hand.add(cell);
        get(cell, failure -> {
            release(cell);
            if (failure == null) {
                readArgument(index + 1);
            } else {
                finish(List.of(failure));
            }
        });
    }

    private void begin() {
        if (work.function() != null) {
            take(work.function().refs());
        }
        if (work instanceof ToProcess.Run task && task.timed()) {
            session.send(new FromProcess.Started(work.lease(), work.id()));
        }
        begun = true;
        note("starts");
        if (work instanceof ToProcess.Construct) {
            restore();
        }
        int earlier = world.history.started(this);
        worker.advance(slot);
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
                worker.flush();
            }
            worker.crash();
        } else if (earlierStarts < plan.throwings) {
            note("throws");
            threw = true;
            plan.thrown++;
            finish(List.of(
                    new Failure(Failure.Kind.TASK_FAILED, FLAKY, new Thrown(List.of(FLAKY), FLAKY, new byte[0]))));
        } else if (work instanceof ToProcess.Construct) {
            end(new FromProcess.Constructed(
                    work.lease(), List.of(plan.checkpointed ? Checkpointed.class.getName() : "Actor")));
        } else {
            keepRefs();
            packResults(new ArrayList<>());
        }
    }

    /** An actor keeps some of the refs that it is given, until a later call replaces them. */
    private void keepRefs() {
        if (slot.construct != null && session.equals(slot.owner) && dice.chance(0.5)) {
            slot.kept.forEach(session::drop);
            slot.kept.clear();
            session.share(some(1, Fact::isLeaf)).forEach(id -> slot.kept.add(session.use(id)));
        }
    }

    private void packResults(List<Cell> nested) {
        if (results.size() == plan.results.size()) {
            session.share(nested);
            finish(List.copyOf(results));
            return;
        }
        Fact result = plan.results.get(results.size());
        List<Cell> inner = some(result.nests ? dice.between(1, 2) : 0, Fact::travels);
        nested.addAll(inner);
        pack(new Value(result, this, SessionModel.idsOf(inner)), result.large, payload -> {
            results.add(payload);
            packResults(nested);
        });
    }

    void interrupt() {
        note("is interrupted");
        if (!plan.stubborn || !begun || blocked) {
            world.time.after(0, this::abort);
        }
    }

    void abort() {
        finish(List.of(new Failure(Failure.Kind.TASK_FAILED, "it was interrupted")));
    }

    private void finish(List<Outcome> outcomes) {
        if (!over && (answered || outcomes.getFirst() instanceof Failure)) {
            for (Outcome result : results) {
                if (result instanceof Payload.Stored stored) {
                    session.send(new FromProcess.Abandon(stored.blob()));
                }
            }
        }
        end(new FromProcess.Finished(work.lease(), work.id(), outcomes, 1000L * plan.durationMs + 100));
    }

    private void end(FromProcess report) {
        if (over || !worker.alive) {
            return;
        }
        over = true;
        note(report instanceof FromProcess.Bounced ? "is bounced" : "ends");
        blocked(false);
        slot.running.remove(this);
        boolean answersCall = !answered && work instanceof ToProcess.Invoke && plan.target.checkpointed;
        if (answersCall && slot.construct.restarts()) {
            holdBack(report);
        } else {
            passOn(report, answersCall ? slot.calls - slot.running.size() : 0);
        }
        worker.review(slot);
        worker.advance(slot);
    }

    /** Saves after each call, unless others run. */
    private void holdBack(FromProcess report) {
        int calls = slot.calls
                - (int) slot.running.stream().filter(run -> run.begun).count();
        Outcome outcome = new Failure(Failure.Kind.TASK_FAILED, "another call was running");
        if (slot.running.isEmpty()) {
            Fact state = world.history.add(new Fact(slot.owner.mintId(1), Fact.Kind.STATE, slot.owner.job));
            state.calls = calls;
            outcome = world.history.encode(new Value(state, null, List.of()));
        }
        plan.target.wasUnsaved |= outcome instanceof Failure;
        wasHeld = true;
        slot.held.put(this, () -> passOn(report, calls));
        slot.owner.send(new FromProcess.Saved(slot.lease, 1, outcome));
    }

    private void passOn(FromProcess report, int calls) {
        if (!answered) {
            session.send(report);
            if (calls > 0 && !worker.node.lost) {
                plan.target.callsShown = Math.max(plan.target.callsShown, calls);
            }
        } else if (slot.stopped && report instanceof FromProcess.Finished finished && wasHeld) {
            finished.outcomes().stream()
                    .filter(Payload.Stored.class::isInstance)
                    .forEach(stored -> session.send(new FromProcess.Abandon(((Payload.Stored) stored).blob())));
        }
        stop();
        letGo();
    }

    /** Answers for it now, whatever it goes on to do. */
    void answer(Failure failure) {
        answered = true;
        session.send(new FromProcess.Finished(work.lease(), work.id(), List.of(failure), 0));
    }

    void bounce() {
        note("is bounced");
        session.send(new FromProcess.Bounced(work.lease(), work.id()));
        letGo();
    }

    void letGo() {
        held.forEach(session::drop);
    }

    private void note(String what) {
        world.history.note(plan.id, what, worker);
    }
}
