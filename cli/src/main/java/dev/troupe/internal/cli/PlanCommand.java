package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.config.SnapshotFile;
import dev.troupe.internal.autoscaler.plan.Plan;
import dev.troupe.internal.autoscaler.plan.Planner;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows one decision of the planner. The records here are the fields of its JSON, which users rely on. */
@Command(
        name = "plan",
        description = "Shows what the autoscaler would do for a snapshot of a cluster, without doing it.")
final class PlanCommand implements Runnable {
    @Parameters(
            paramLabel = "FILE",
            description = "The snapshot, in JSON or YAML: node_types, nodes, demands and so on.")
    private @Nullable Path file;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    record Decision(Map<String, Integer> launch, long unmet, List<String> terminate, List<Reason> reasons) {}

    record Reason(String action, long count, String what, String reason) {}

    @Override
    public void run() {
        Plan plan = Planner.plan(SnapshotFile.read(requireNonNull(file)));
        Decision decision = new Decision(
                plan.launchCounts(),
                plan.unmetCount(),
                plan.terminate().stream().map(Plan.Termination::node).toList(),
                reasons(plan));
        System.out.print(json ? ListingOptions.json(decision) : text(decision.reasons));
    }

    private static List<Reason> reasons(Plan plan) {
        List<Reason> reasons = new ArrayList<>();
        plan.launch()
                .forEach(each -> reasons.add(new Reason(
                        "launch", each.count(), each.type(), each.reason().text())));
        plan.deferred()
                .forEach((type, count) ->
                        reasons.add(new Reason("defer", count, type, "upscaling_speed allows no more at once")));
        plan.unmet().forEach(each -> reasons.add(unmet(each, each.group() == null ? "" : " of " + each.group())));
        plan.unmetFloor().forEach(each -> reasons.add(unmet(each, " of min_cluster")));
        plan.terminate()
                .forEach(each -> reasons.add(
                        new Reason("terminate", 1, each.node(), each.reason().text())));
        plan.kept().forEach((node, stay) -> reasons.add(new Reason("keep", 1, node, stay.text())));
        return reasons;
    }

    private static Reason unmet(Plan.Unmet unmet, String whose) {
        return new Reason(
                "unmet",
                unmet.count(),
                unmet.demand().resources() + whose,
                unmet.reason().text());
    }

    private static String text(List<Reason> reasons) {
        TextTable table = new TextTable("ACTION", "COUNT", "WHAT", "REASON");
        reasons.forEach(each -> table.add(each.action, each.count, each.what, each.reason));
        return reasons.isEmpty() ? "Nothing to launch or to remove.\n" : table.toString();
    }
}
