package dev.troupe.it.simulator;

import dev.troupe.internal.wire.ActorAddress;
import dev.troupe.internal.wire.ActorOptions;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import java.util.List;

/** Work for tests to start. None of it has a retry, so it fails if anything is done to it. */
final class Directed {
    private Directed() {}

    static Shape cpus(int count) {
        return new Shape(Stage.cpus(count), false, JvmProfile.SHARED);
    }

    static SimulatedRef task(Script script, Shape shape, int durationMs, SimulatedRef... arguments) {
        Plan plan = plan(script, durationMs);
        Fact result = ObjectMoves.resultOf(script, plan, true);
        result.nests = false;
        AttemptId parent = script.run() == null ? null : script.run().attempt.asParent();
        ObjectMoves.invoke(
                script,
                plan,
                List.of(arguments),
                List.of(),
                function -> script.session.send(new FromProcess.Submit(
                        plan.id, function, 1, List.of(), new TaskOptions(shape, 0, List.of(), 0, null, 0), parent)));
        return script.session.mint(result, true);
    }

    static Shape in(GroupPlan group, int bundle, boolean actor) {
        return new Shape(Stage.cpus(1), actor, JvmProfile.SHARED)
                .with(new Constraints(List.of(), null, false, new BundleId(group.spec.address(), bundle)));
    }

    /** Starts an actor in a bundle, which is movable if it is checkpointed. */
    static Plan actorIn(Script script, GroupPlan group, int bundle, boolean checkpointed) {
        Plan plan = plan(script, 0);
        plan.actor = new ActorOptions(in(group, bundle, true), 0, 0, 1, "actor-" + plan.id, false, 0);
        plan.checkpointed = checkpointed;
        plan.group = group;
        ObjectMoves.invoke(
                script,
                plan,
                List.of(),
                List.of(),
                constructor -> script.ask(
                        new JobRequest.Claim(new FromProcess.Spawn(plan.id, constructor, plan.actor)), _ -> {}));
        return plan;
    }

    /** Makes a value that is in the store of the node that ran its task, and nowhere else. */
    static SimulatedRef largeValue(Script script) {
        SimulatedRef ref = task(script, cpus(1), 0);
        ref.fact.large = true;
        return ref;
    }

    /** Starts a named actor, which has no restarts. */
    static Plan actor(Script script, int cpus, boolean detached) {
        return actor(script, cpus, detached, 0);
    }

    static Plan actor(Script script, int cpus, boolean detached, int restarts) {
        Plan plan = plan(script, 0);
        plan.actor = new ActorOptions(
                new Shape(Stage.cpus(cpus), true, JvmProfile.SHARED), restarts, 0, 1, "actor-" + plan.id, detached, 0);
        ObjectMoves.invoke(
                script,
                plan,
                List.of(),
                List.of(),
                constructor -> script.ask(
                        new JobRequest.Claim(new FromProcess.Spawn(plan.id, constructor, plan.actor)), _ -> {}));
        return plan;
    }

    /** Starts an actor that has no name, and so no record. */
    static Plan unnamedActor(Script script, int cpus) {
        Plan plan = plan(script, 0);
        plan.actor = new ActorOptions(new Shape(Stage.cpus(cpus), true, JvmProfile.SHARED), 0, 0, 1, null, false, 0);
        ActorMoves.start(script, plan, List.of(), List.of(), () -> {});
        return plan;
    }

    static SimulatedRef call(Script script, Plan actor, int durationMs) {
        Plan plan = plan(script, durationMs);
        plan.target = actor;
        plan.order = ++script.callsMade;
        Fact result = ObjectMoves.resultOf(script, plan, false);
        result.nests = false;
        ObjectMoves.invoke(
                script,
                plan,
                List.of(),
                List.of(),
                function -> script.session.send(
                        new FromProcess.Call(plan.id, new ActorAddress(actor.id, actor.name()), function, null)));
        return script.session.mint(result, true);
    }

    static void kill(Script script, Plan actor) {
        actor.killed = true;
        script.ask(new JobRequest.KillActor(actor.id, actor.name()), _ -> {});
    }

    private static Plan plan(Script script, int durationMs) {
        Plan plan = script.world.history.add(new Plan(script.session.mintId(1), script));
        plan.durationMs = durationMs;
        return plan;
    }
}
