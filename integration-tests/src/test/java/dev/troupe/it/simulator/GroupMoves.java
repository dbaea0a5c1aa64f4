package dev.troupe.it.simulator;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.FromProcess;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JobReply;
import dev.troupe.internal.wire.JobRequest;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Reserving, finding, awaiting and closing placement groups. */
final class GroupMoves {
    /** Few, so that jobs contend for them. */
    private static final List<String> NAMES = List.of("g", "h");

    private static final int MOST_GROUPS = 12;

    private GroupMoves() {}

    static void offerTo(Workload workload) {
        workload.offer(
                3,
                script -> Workload.mayStartWork(script)
                        && script.world.history.groups.values().stream()
                                        .filter(group -> !group.isOfATrial())
                                        .count()
                                < MOST_GROUPS,
                GroupMoves::reserveAny);
        workload.offer(1, Workload::inDriver, GroupMoves::find);
        workload.offer(1, Workload::mayStartWork, (script, next) -> {
            anyKnown(script).ifPresent(group -> script.hand.add(ready(script, group)));
            next.run();
        });
        workload.offer(
                1,
                _ -> true,
                (script, next) -> anyKnown(script).ifPresentOrElse(group -> close(script, group, next), next));
        workload.onCleanUp((script, next) -> closeEach(
                script,
                script.world.history.groups.values().stream()
                        .filter(group -> group.spec.owner() == null && !group.refused)
                        .toList()
                        .iterator(),
                next));
    }

    /** Handles travel, between jobs too. Those of closed groups are used now and then. */
    static Optional<GroupPlan> anyKnown(Script script) {
        List<GroupPlan> known = script.world.history.groups.values().stream()
                .filter(group -> group.known || (group.maker.equals(script.session) && !Workload.inDriver(script)))
                .filter(group -> !group.closed || script.dice.chance(0.1))
                .filter(group -> group.job.equals(script.session.job) || script.dice.chance(0.3))
                .toList();
        return known.isEmpty() ? Optional.empty() : Optional.of(script.dice.pick(known));
    }

    private static void reserveAny(Script script, Runnable next) {
        Dice dice = script.dice;
        List<Amounts> bundles = Stream.generate(() -> new Amounts(
                        Map.of(Amounts.CPU, (long) dice.oneOf(5000, 10_000, 10_000, 20_000), Amounts.GPU, (long)
                                dice.oneOf(0, 0, 0, 0, 5000, 10_000))))
                .limit(dice.oneOf(1, 1, 2, 2, 3))
                .toList();
        boolean inDriver = Workload.inDriver(script);
        GroupAddress address =
                new GroupAddress(script.session.mintId(1), inDriver && dice.chance(0.4) ? dice.pick(NAMES) : null);
        JobId owner = inDriver && dice.chance(0.25) ? null : script.session.job.id;
        reserve(
                script,
                new GroupSpec(address, bundles, dice.pick(List.of(Strategy.values())), dice.oneOf(0, 0, 1), owner),
                _ -> next.run());
    }

    /** As in a real session, only a named or detached group is waited for. */
    static void reserve(Script script, GroupSpec spec, Consumer<GroupPlan> then) {
        GroupPlan group = new GroupPlan(spec, script.session);
        script.world.history.groups.put(spec.address(), group);
        script.world.history.note(spec.address().id(), "is reserved", spec);
        if (spec.address().name() == null && spec.owner() != null) {
            script.ask(new JobRequest.OpenGroup(spec), _ -> group.known = true);
            group.known = Workload.inDriver(script);
            then.accept(group);
            return;
        }
        script.ask(new JobRequest.OpenGroup(spec), reply -> {
            // Its name may have been its own, and have passed to another before the answer got through.
            group.refused = reply instanceof JobReply.Refused && !group.mayHaveEnded();
            group.known |= reply instanceof JobReply.Done;
            group.closed |= reply instanceof JobReply.Unavailable;
            then.accept(group);
        });
    }

    private static void find(Script script, Runnable next) {
        script.ask(new JobRequest.FindGroup(script.dice.pick(NAMES)), reply -> {
            if (reply instanceof JobReply.FoundGroup found) {
                script.world.history.groups.get(found.spec().address()).known = true;
            }
            next.run();
        });
    }

    static SimulatedRef ready(Script script, GroupPlan group) {
        Plan plan = script.world.history.add(new Plan(script.session.mintId(1), script));
        plan.group = group;
        Fact fact = script.world.history.add(new Fact(plan.id, Fact.Kind.READINESS, plan.job));
        fact.plan = plan;
        script.session.send(new FromProcess.AwaitGroup(plan.id, group.spec.address()));
        return script.session.mint(fact, true);
    }

    static void close(Script script, GroupPlan group, Runnable next) {
        group.closed = true;
        script.world.history.note(group.spec.address().id(), "is closed", null);
        script.ask(new JobRequest.CloseGroup(group.spec.address()), _ -> next.run());
    }

    private static void closeEach(Script script, Iterator<GroupPlan> groups, Runnable next) {
        if (groups.hasNext()) {
            close(script, groups.next(), () -> closeEach(script, groups, next));
        } else {
            next.run();
        }
    }
}
