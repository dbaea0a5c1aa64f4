package dev.troupe.it.simulator;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.InheritedOptions;
import dev.troupe.internal.wire.Selector;
import dev.troupe.internal.wire.Shape;
import java.util.List;
import java.util.Map;

/** Picks where a task or an actor is to run, and how urgently. */
final class Placing {
    static final String ZONE = "zone";

    /** The last node, which is in zone a, has all that these ask for. */
    private static final List<String> SELECTORS = List.of("a", "!b", "in(a,b)", "!in(b,c)");

    private static final List<Amounts> DEMANDING = List.of(
            amounts(20_000, 0),
            amounts(20_000, 0),
            amounts(5000, 3000),
            amounts(0, 5000),
            amounts(5000, 10_000),
            amounts(0, 20_000));

    private Placing() {}

    private static Amounts amounts(long cpus, long gpus) {
        return new Amounts(Map.of(Amounts.CPU, cpus, Amounts.GPU, gpus));
    }

    /** Notes the choice in the plan, and returns the shape to ask for. */
    static Shape choose(Script script, Plan plan, Shape plain) {
        if (!script.world.scenario.placement()) {
            return plain;
        }
        Dice dice = script.dice;
        InheritedOptions heritage =
                script.run() == null ? null : script.run().attempt.inheritedOptions();
        plan.priority = dice.chance(0.15) ? dice.oneOf(-1, 1, 5) : heritage == null ? 0 : heritage.priority();

        if (heritage != null && heritage.group() != null && dice.chance(0.8)) {
            plan.group = script.world.history.groups.get(heritage.group());
        } else if (dice.chance(0.5)) {
            plan.group = GroupMoves.anyKnown(script).orElse(null);
        }
        plan.shape = plan.group != null
                ? inGroup(dice, plan, plain)
                : plain.actor() || plan.impossible ? plain : outside(script, plan, plain);
        plan.waits &= plan.shape.resources().get(Amounts.GPU) == 0;
        return plan.shape;
    }

    private static Shape inGroup(Dice dice, Plan plan, Shape plain) {
        List<Amounts> bundles = plan.group.spec.bundles();
        int index = dice.between(0, bundles.size() - 1);
        Amounts size = bundles.get(index);
        long gpus = size.get(Amounts.GPU);
        Amounts part = dice.pick(List.of(size, amounts(5000, 0), amounts(2500, gpus / 2), Amounts.NONE));
        BundleId bundle = new BundleId(plan.group.spec.address(), dice.chance(0.5) ? index : BundleId.ANY);
        return plain.with(plan.impossible ? plain.resources() : part)
                .with(new Constraints(List.of(), null, dice.chance(0.2), bundle));
    }

    private static Shape outside(Script script, Plan plan, Shape plain) {
        Dice dice = script.dice;
        List<NodeModel> nodes = script.world.membership.running().stream()
                .filter(node -> !node.lost && node.spec.total().get(TaskMoves.CUSTOM) > 0)
                .toList();
        if (!nodes.isEmpty() && dice.chance(0.03)) {
            plan.pinnedTo = dice.pick(nodes);
            return plain.with(new Constraints(List.of(), plan.pinnedTo.spec.name(), false, null));
        }
        List<Selector> selectors = dice.chance(0.15) ? List.of(Selector.parse(ZONE, dice.pick(SELECTORS))) : List.of();
        return (dice.chance(0.25) ? plain.with(dice.pick(DEMANDING)) : plain)
                .with(new Constraints(selectors, null, dice.chance(0.15), null));
    }
}
