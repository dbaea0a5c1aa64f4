package dev.troupe.internal.autoscaler.core;

import dev.troupe.internal.autoscaler.plan.Plan;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.LoadSnapshot;
import java.util.Comparator;
import java.util.List;

/** Says whose work a node is launched for, and how much of it waits. */
final class LaunchReasons {
    private static final int MOST_NAMED = 3;

    private LaunchReasons() {}

    static String of(Plan.Purpose purpose, PlannerInput.NodeType type, LoadSnapshot load) {
        List<String> work = switch (purpose) {
            case MINIMUM, FLOOR -> List.of();
            case DEMAND ->
                load.waiting().stream()
                        .filter(each -> holds(type, each.shape().resources())
                                && each.shape().constraints().allow(type.labels()))
                        .sorted(Comparator.comparingInt(LoadSnapshot.Waiting::count)
                                .reversed())
                        .map(LaunchReasons::describe)
                        .toList();
            case GROUP ->
                load.groups().stream()
                        .filter(group -> group.bundles().stream().anyMatch(bundle -> holds(type, bundle)))
                        .map(group -> counted(group.bundles().size(), "bundle") + " of " + group.owner() + " ("
                                + group.bundles().stream()
                                        .reduce(Amounts.NONE, Amounts::plus)
                                        .inRoundWords() + " in all)")
                        .toList();
        };
        return purpose.text()
                + (work.isEmpty() ? "" : ": " + String.join(", ", work.subList(0, Math.min(MOST_NAMED, work.size()))))
                + (work.size() > MOST_NAMED ? ", and " + counted(work.size() - MOST_NAMED, "other") : "");
    }

    private static String describe(LoadSnapshot.Waiting work) {
        String noun = work.owner().startsWith("group ")
                ? "bundle"
                : work.shape().profile().process() ? "program" : work.shape().actor() ? "actor" : "task";
        return counted(work.count(), noun) + " of " + work.owner() + " ("
                + work.shape().resources().inRoundWords() + (work.count() == 1 ? ")" : " each)");
    }

    private static boolean holds(PlannerInput.NodeType type, Amounts wanted) {
        return wanted.units().entrySet().stream()
                .allMatch(each -> each.getValue() <= type.resources().get(each.getKey()));
    }

    private static String counted(int count, String noun) {
        return count + " " + noun + (count == 1 ? "" : "s");
    }
}
