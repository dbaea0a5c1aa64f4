package dev.troupe.it.simulator;

import dev.troupe.TaskTimeoutException;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.AttemptId;
import dev.troupe.internal.wire.Failure;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.JobRequest;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.Query;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.TaskOptions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Submitting and cancelling tasks. */
final class TaskMoves {
    static final String CUSTOM = "license";
    private static final List<Shape> CPU_ONLY = List.of(cpus(10_000), cpus(10_000), cpus(10_000), cpus(5000), cpus(0));
    private static final Shape LICENSED =
            new Shape(new Amounts(Map.of(Amounts.CPU, 2500L, CUSTOM, 6000L)), false, JvmProfile.SHARED);
    private static final Shape IMPOSSIBLE = cpus(640_000);

    private TaskMoves() {}

    private static Shape cpus(long units) {
        return new Shape(new Amounts(Map.of(Amounts.CPU, units)), false, JvmProfile.SHARED);
    }

    static void offerTo(Workload workload) {
        workload.offer(6, Workload::mayStartWork, TaskMoves::submit);
        workload.offer(1, Workload::mayStartWork, (script, next) -> burst(script, script.dice.between(4, 16), next));
        workload.offer(1, _ -> true, TaskMoves::cancel);
        workload.offer(2, script -> Workload.inDriver(script) && script.session.job.budget > 0, BypassMoves::nest);
        workload.offer(
                1,
                Workload::inDriver,
                (script, next) -> script.ask(new JobRequest.Inquire(new Query.Status()), _ -> next.run()));
    }

    /** A few tasks follow those that have just filled the pipelines, and so gather until the driver waits for the last. */
    static void offerLastBatchesTo(Workload workload) {
        workload.offer(
                10,
                script -> Workload.inDriver(script) && Workload.mayStartWork(script),
                (script, next) -> burst(script, script.dice.between(4, 8), () -> lastBatch(script, next)));
    }

    private static void lastBatch(Script script, Runnable next) {
        SimulatedRef first = script.hand.getLast();
        for (int i = script.dice.between(1, 4); i > 0; i--) {
            submitPlain(script, CPU_ONLY.getFirst(), script.dice.oneOf(0, 3, 20));
        }
        script.get(first, _ -> script.get(submitPlain(script, CPU_ONLY.getFirst(), 0), _ -> next.run()));
    }

    private static void submit(Script script, Runnable next) {
        Dice dice = script.dice;
        int count = dice.oneOf(1, 1, 1, 1, 2, 5);
        Plan plan = script.world.history.add(new Plan(script.session.mintId(count), script));
        List<SimulatedRef> arguments = script.some(dice.oneOf(0, 1, 1, 2), Fact::isArgument);
        List<SimulatedRef> captures = script.some(dice.oneOf(0, 0, 1, 2), Fact::travels);
        List<SimulatedRef> after = script.some(dice.chance(0.1) ? 1 : 0, Fact::isArgument);
        boolean pure = Stream.of(arguments, captures, after).allMatch(ObjectMoves::arePure);
        boolean bulky = count == 5 && dice.chance(0.1);
        for (int i = 0; i < count; i++) {
            ObjectMoves.resultOf(script, plan, pure).bulky = bulky;
        }
        TaskOptions options = options(script, plan);
        ObjectMoves.invoke(script, plan, arguments, captures, invocation -> {
            after.forEach(ref -> plan.inputs.add(ref.fact));
            send(script, plan, invocation, script.session.share(after), options);
            script.sleep(0, next);
        });
    }

    /** Submits many short tasks at once, which fills pipelines. */
    private static void burst(Script script, int count, Runnable next) {
        int kept = script.hand.size() + 3;
        for (int i = 0; i < count; i++) {
            submitPlain(script, CPU_ONLY.getFirst(), script.dice.chance(0.1) ? 100 : 0);
        }
        while (script.hand.size() > kept) {
            script.release(script.hand.get(script.dice.between(kept - 3, script.hand.size() - 1)));
        }
        next.run();
    }

    /** Submits a task that only takes its time. */
    static SimulatedRef submitPlain(Script script, Shape shape, int durationMs) {
        TaskOptions options = new TaskOptions(shape, 3, List.of(), 0, null, 0);
        Plan plan = script.world.history.add(new Plan(script.session.mintId(1), script));
        plan.retries = options.retries();
        plan.durationMs = durationMs;
        ObjectMoves.resultOf(script, plan, true).large = false;
        Payload.Inline function = script.world.history.encode(new Value(null, null, List.of()));
        send(
                script,
                plan,
                new Invocation(function, List.of(), Invocation.Form.VALUE, "Script.java"),
                List.of(),
                options);
        return script.hand.getLast();
    }

    static void send(Script script, Plan plan, Invocation invocation, List<RefId> after, TaskOptions options) {
        AttemptId parent = script.run() == null ? null : script.run().attempt.asParent();
        plan.results.forEach(
                result -> script.hand.add(script.session.mint(result, invocation.form() != Invocation.Form.STREAM)));
        plan.past = script.past.copy();
        script.send(new FromProcess.Submit(plan.id, invocation, plan.results.size(), after, options, parent));
    }

    private static TaskOptions options(Script script, Plan plan) {
        Dice dice = script.dice;
        Shape shape = dice.chance(0.15) ? LICENSED : dice.pick(CPU_ONLY);
        plan.waits = !shape.equals(LICENSED);
        plan.moves = dice.oneOf(0, 0, 1, 3, 5);
        plan.retries = dice.oneOf(0, 1, 3, 3, 3);
        plan.impossible = dice.chance(script.world.scenario.embedded() ? 0.03 : 0.0005);
        if (dice.chance(script.world.scenario.misbehaviour())) {
            misbehave(dice, plan);
        }
        List<String> retryOn =
                plan.retriesOnThrow ? List.of(Run.FLAKY, TaskTimeoutException.class.getName()) : List.of();
        return new TaskOptions(
                Placing.choose(
                        script, plan, plan.impossible ? IMPOSSIBLE : dice.chance(0.05) ? shape.asIsolated() : shape),
                plan.retries,
                retryOn,
                plan.timed ? dice.oneOf(5, 200) : 0,
                null,
                plan.priority);
    }

    static void misbehave(Dice dice, Plan plan) {
        int times = dice.oneOf(1, 1, 2, 100);
        plan.retriesOnThrow = plan.target == null && dice.chance(0.7);
        switch (dice.between(0, 3)) {
            case 0 -> plan.throwings = times;
            case 1 -> plan.crashes = times;
            default -> {
                plan.overruns = times;
                plan.overrunMs = dice.oneOf(10, 210, 1000, 4000);
                plan.stubborn = dice.chance(0.5);
                plan.timed = plan.target == null && dice.chance(0.7);
            }
        }
    }

    private static void cancel(Script script, Runnable next) {
        for (SimulatedRef ref : script.some(1, Fact::isReadable)) {
            if (ref.outcome() == null || ref.outcome() instanceof Failure) {
                markCancelled(ref.fact);
                script.world.history.note(ref.fact.id, "is cancelled", null);
                script.send(new FromProcess.Cancel(ref.fact.id));
            }
        }
        next.run();
    }

    private static void markCancelled(Fact fact) {
        if (fact.plan != null) {
            fact.plan.cancelled = true;
        }
        fact.parts.forEach(TaskMoves::markCancelled);
    }
}
