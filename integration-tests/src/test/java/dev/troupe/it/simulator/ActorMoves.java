package dev.troupe.it.simulator;

import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Shape;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Spawning, finding, calling and killing actors. */
final class ActorMoves {
    /** Few, so that jobs contend for them. */
    private static final List<String> NAMES = List.of("a", "b");

    /** Actors keep their CPUs, so together they may take only what leaves room for a task on every node. */
    private long cpuUnitsLeft = 10_000;

    private ActorMoves() {}

    static void offerTo(Workload workload) {
        ActorMoves moves = new ActorMoves();
        workload.offer(1, script -> Workload.mayStartWork(script) && Workload.mayWait(script), moves::spawn);
        workload.offer(1, Workload::inDriver, moves::claim);
        workload.offer(1, Workload::inDriver, ActorMoves::find);
        workload.offer(
                4,
                script -> script.session.job.budget > 0 && !known(script).isEmpty(),
                (script, next) -> call(script, script.dice.pick(known(script)), script.dice.oneOf(1, 1, 2, 6), next));
        workload.offer(
                1,
                script -> !known(script).isEmpty(),
                (script, next) -> kill(script, script.dice.pick(known(script)), next));
        workload.offer(2, script -> Workload.inDriver(script) && script.session.job.budget > 0, moves::converse);
        workload.offer(
                2,
                script -> Workload.inDriver(script)
                        && script.session.job.budget > 0
                        && !known(script).isEmpty(),
                (script, next) -> callInTurn(script, script.dice.pick(known(script)), 12, next));
        workload.onFarewell((script, next) ->
                killAll(script, actor -> actor.job.equals(script.session.job) && !actor.actor.detached(), next));
        workload.onCleanUp((script, next) -> killAll(script, actor -> actor.actor.detached(), next));
    }

    static List<Plan> known(Script script) {
        List<Plan> actors = new ArrayList<>(script.named);
        script.hand.stream().filter(ref -> !ref.fact.isReadable()).forEach(ref -> actors.add(ref.fact.plan));
        return actors;
    }

    private Plan plan(Script script, String name, boolean detached) {
        Dice dice = script.dice;
        long units = Math.min(cpuUnitsLeft, dice.oneOf(0, 0, 5000, 10_000));
        cpuUnitsLeft -= units;
        Shape shape = new Shape(new Amounts(Map.of(Amounts.CPU, units)), true, JvmProfile.SHARED);
        Plan plan = script.world.history.add(new Plan(script.session.mintId(1), script));
        plan.actor = new ActorOptions(
                Placing.choose(script, plan, dice.chance(0.1) ? shape.asIsolated() : shape),
                dice.oneOf(0, 1, 5),
                dice.oneOf(0, 0, 1, 5),
                dice.oneOf(1, 1, 3),
                name,
                detached,
                plan.priority);
        plan.checkpointed = dice.chance(0.4);
        plan.throwings = dice.chance(script.world.scenario.misbehaviour() / 3) ? 1 : 0;
        return plan;
    }

    private static List<SimulatedRef> pure(Script script, Predicate<Fact> test) {
        return script.some(script.dice.oneOf(0, 0, 1), fact -> fact.pure && test.test(fact));
    }

    private void spawn(Script script, Runnable next) {
        Plan plan = plan(script, null, false);
        start(script, plan, pure(script, Fact::isArgument), pure(script, Fact::travels), () -> script.sleep(0, next));
    }

    static void start(
            Script script, Plan plan, List<SimulatedRef> arguments, List<SimulatedRef> captured, Runnable next) {
        Fact handle = script.world.history.add(new Fact(plan.id, Fact.Kind.HANDLE, plan.job));
        handle.plan = plan;
        handle.pure = false;
        ObjectMoves.invoke(script, plan, arguments, captured, constructor -> {
            script.session.send(new FromProcess.Spawn(plan.id, constructor, plan.actor));
            script.hand.add(script.session.mint(handle, false));
            next.run();
        });
    }

    private void converse(Script script, Runnable next) {
        Runnable talk = () -> BypassMoves.converse(script, next);
        if (known(script).size() > 1) {
            talk.run();
        } else if (script.dice.chance(0.5)) {
            claim(script, talk);
        } else {
            spawn(script, talk);
        }
    }

    private void claim(Script script, Runnable next) {
        boolean detached = script.dice.chance(0.5);
        Plan plan = plan(script, detached && script.dice.chance(0.2) ? null : script.dice.pick(NAMES), detached);
        Consumer<Invocation> claim = constructor ->
                script.ask(new JobRequest.Claim(new FromProcess.Spawn(plan.id, constructor, plan.actor)), reply -> {
                    // Its name may have been its own, and have passed to another before the answer got through.
                    plan.refused = reply instanceof JobReply.Refused && !plan.killed && plan.starts == 0;
                    // A claim that the journal refused may have been written before, and is then undone.
                    plan.killed |= reply instanceof JobReply.Unavailable;
                    if (reply instanceof JobReply.Done) {
                        script.named.add(plan);
                    }
                    next.run();
                });
        if (detached) {
            Payload.Inline function = script.world.history.encode(new Value(null, null, List.of()));
            claim.accept(new Invocation(function, List.of(), Invocation.Form.VALUE, "Script.java"));
        } else {
            ObjectMoves.invoke(script, plan, pure(script, Fact::isArgument), List.of(), claim);
        }
    }

    private static void find(Script script, Runnable next) {
        script.ask(new JobRequest.FindActor(script.dice.pick(NAMES)), reply -> {
            if (reply instanceof JobReply.Found found) {
                script.named.add(script.world.history.plan(found.actor()));
            }
            next.run();
        });
    }

    private static void call(Script script, Plan actor, int count, Runnable next) {
        if (count == 0) {
            next.run();
            return;
        }
        Dice dice = script.dice;
        Plan plan = planCall(script, actor);
        Fact result = ObjectMoves.resultOf(script, plan, false);
        Consumer<Invocation> send = invocation -> {
            send(script, result, invocation);
            script.sleep(0, () -> call(script, actor, count - 1, next));
        };
        if (dice.chance(0.1)) {
            plan.results.clear();
            result.large = false;
            send.accept(null);
            return;
        }
        // What a call starts belongs to the actor's job, which is the script's only if that is the caller's too.
        plan.waits = !actor.actor.detached() && actor.job.equals(plan.job);
        plan.moves = plan.waits ? dice.oneOf(0, 0, 3) : 0;
        if (dice.chance(script.world.scenario.misbehaviour() / 2)) {
            TaskMoves.misbehave(dice, plan);
        }
        ObjectMoves.invoke(
                script, plan, script.some(dice.oneOf(0, 0, 1), Fact::isArgument), pure(script, Fact::isLeaf), send);
    }

    /** Waits for most calls before it makes the next, so that they take an express lane, and leave it. */
    private static void callInTurn(Script script, Plan actor, int count, Runnable next) {
        if (count == 0) {
            next.run();
            return;
        }
        Plan plan = planCall(script, actor);
        plan.durationMs = script.dice.oneOf(0, 0, 0, 1, 40);
        Fact result = ObjectMoves.resultOf(script, plan, true);
        result.large = false;
        Payload.Inline function = script.world.history.encode(new Value(null, null, List.of()));
        SimulatedRef ref =
                send(script, result, new Invocation(function, List.of(), Invocation.Form.VALUE, "Script.java"));
        Runnable again = () -> callInTurn(script, actor, count - 1, next);
        if (script.dice.chance(0.2)) {
            script.sleep(script.dice.oneOf(0, 1), again);
        } else {
            script.get(ref, _ -> again.run());
        }
    }

    static Plan planCall(Script script, Plan actor) {
        Plan plan = script.world.history.add(new Plan(script.session.mintId(1), script));
        plan.target = actor;
        plan.retries = actor.actor.callRetries();
        plan.order = ++script.callsMade;
        return plan;
    }

    static SimulatedRef send(Script script, Fact result, Invocation invocation) {
        Plan call = result.plan;
        AttemptId caller = script.run() == null ? null : script.run().attempt.asCaller();
        SimulatedRef ref = script.session.mint(result, true);
        script.hand.add(ref);
        script.past.called(call, invocation);
        script.send(new FromProcess.Call(
                call.id, new ActorAddress(call.target.id, call.target.name()), invocation, caller));
        return ref;
    }

    private static void kill(Script script, Plan actor, Runnable next) {
        actor.killed = true;
        script.world.history.note(actor.id, "is killed", null);
        if (actor.name() == null) {
            script.send(new FromProcess.Kill(actor.id));
            next.run();
        } else {
            script.ask(new JobRequest.KillActor(actor.id, actor.name()), _ -> next.run());
        }
    }

    private static void killAll(Script script, Predicate<Plan> test, Runnable next) {
        killEach(
                script,
                script.world.history.plans().stream()
                        .filter(plan -> plan.actor != null && plan.name() != null && !plan.refused && test.test(plan))
                        .toList()
                        .iterator(),
                next);
    }

    private static void killEach(Script script, Iterator<Plan> actors, Runnable next) {
        if (actors.hasNext()) {
            kill(script, actors.next(), () -> killEach(script, actors, next));
        } else {
            next.run();
        }
    }
}
