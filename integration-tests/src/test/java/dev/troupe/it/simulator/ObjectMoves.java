package dev.troupe.it.simulator;

import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.Invocation;
import dev.troupe.internal.wire.Payload;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToProcess;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Putting, gathering, reading and releasing refs, and the packing of functions. */
final class ObjectMoves {
    private ObjectMoves() {}

    static void offerTo(Workload workload) {
        workload.offer(2, _ -> true, ObjectMoves::put);
        workload.offer(1, _ -> true, ObjectMoves::gather);
        workload.offer(
                4,
                Workload::mayWait,
                (script, next) -> script.getAll(script.some(1, fact -> mayAwait(script, fact)), next));
        workload.offer(2, _ -> true, (script, next) -> {
            script.some(1, _ -> true).forEach(script::release);
            next.run();
        });
    }

    /** An actor that waited for a call to itself, or for a task that makes one, would wait for ever. */
    static boolean mayAwait(Script script, Fact fact) {
        return fact.isReadable()
                && (Workload.inDriver(script) || script.run().work instanceof ToProcess.Run || fact.pure);
    }

    static boolean arePure(List<SimulatedRef> refs) {
        return refs.stream().allMatch(ref -> ref.fact.pure);
    }

    private static void put(Script script, Runnable next) {
        List<SimulatedRef> inner = script.some(script.dice.oneOf(0, 0, 1, 2), Fact::travels);
        put(script, inner, script.dice.chance(script.world.scenario.large()), next);
    }

    /** Puts a value that contains some refs, and takes its ref in hand. */
    static void put(Script script, List<SimulatedRef> inner, boolean large, Runnable next) {
        SimulatedSession session = script.session;
        Fact fact = script.world.history.add(new Fact(session.mintId(1), Fact.Kind.PUT, session.job));
        fact.large = large;
        fact.nests = !inner.isEmpty();
        fact.pure = arePure(inner);
        script.pack(new Value(fact, null, SimulatedSession.idsOf(inner)), fact.large, payload -> {
            if (!fact.large && inner.isEmpty()) {
                script.hand.add(session.local(fact, payload));
            } else {
                session.share(inner);
                session.send(new FromProcess.Put(fact.id, payload));
                SimulatedRef ref = session.mint(fact, false);
                session.table.known(ref.cell(), payload);
                script.hand.add(ref);
            }
            next.run();
        });
    }

    private static void gather(Script script, Runnable next) {
        SimulatedSession session = script.session;
        List<SimulatedRef> parts = script.some(script.dice.between(1, 3), Fact::isArgument);
        if (!parts.isEmpty()) {
            Fact fact = script.world.history.add(new Fact(session.mintId(1), Fact.Kind.GATHERING, session.job));
            fact.parts = parts.stream().map(part -> part.fact).toList();
            fact.pure = arePure(parts);
            session.send(new FromProcess.Gather(fact.id, session.share(parts)));
            script.hand.add(session.mint(fact, false));
        }
        next.run();
    }

    /** Packs a function that captures some refs, and has the step send it. A large one becomes the first argument. */
    static void invoke(
            Script script,
            Plan plan,
            List<SimulatedRef> arguments,
            List<SimulatedRef> captures,
            Consumer<Invocation> step) {
        SimulatedSession session = script.session;
        boolean spooled = Workload.inDriver(script);
        Fact function = script.dice.chance(script.world.scenario.large() / 4)
                ? script.world.history.add(
                        new Fact(session.mintId(1), spooled ? Fact.Kind.SPOOLED : Fact.Kind.PUT, session.job))
                : null;
        if (function != null) {
            function.large = true;
            plan.inputs.add(function);
        }
        arguments.forEach(argument -> plan.inputs.add(argument.fact));
        Value value = new Value(function, null, SimulatedSession.idsOf(captures));
        script.pack(value, function != null, payload -> {
            List<RefId> ids = new ArrayList<>(session.share(arguments));
            session.share(captures);
            if (!(payload instanceof Payload.Stored stored)) {
                step.accept(new Invocation((Payload.Inline) payload, ids, Invocation.Form.VALUE, "Script.java"));
                return;
            }
            if (spooled) {
                session.job.spool.put(function.id, value);
            }
            session.send(
                    spooled ? new FromProcess.Spooled(function.id, stored) : new FromProcess.Put(function.id, stored));
            ids.addFirst(function.id);
            step.accept(new Invocation(null, ids, Invocation.Form.VALUE, "Script.java"));
            session.send(new FromProcess.Release(function.id, 1));
        });
    }

    /** Makes the fact of one of the results of some work. */
    static Fact resultOf(Script script, Plan plan, boolean pure) {
        Fact fact = script.world.history.add(new Fact(plan.id.plus(plan.results.size()), Fact.Kind.RESULT, plan.job));
        fact.plan = plan;
        fact.pure = pure;
        fact.large = script.dice.chance(script.world.scenario.large());
        fact.nests = script.dice.chance(0.3);
        plan.results.add(fact);
        return fact;
    }
}
