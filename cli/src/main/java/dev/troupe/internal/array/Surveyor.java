package dev.troupe.internal.array;

import dev.troupe.Cluster;
import dev.troupe.NodeInfo;
import dev.troupe.Ref;
import dev.troupe.Resources;
import dev.troupe.TaskBuilder;
import dev.troupe.UnschedulableException;
import dev.troupe.WorkerLostException;
import dev.troupe.internal.command.ItemCommand;
import dev.troupe.internal.session.SubmittableCommand;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Looks at the nodes that could run an array's items. It takes no CPU of theirs, so a busy cluster does not hold it up. */
record Surveyor(Cluster cluster, TaskBuilder tasks, Resources resources, Supplier<ItemCommand> survey) {
    private static final int MOST_NODES = 16;

    /** @param known the nodes to prefer, if there are too many */
    Map<String, Map<String, String>> look(Set<String> known) {
        Map<String, Ref<?>> asked = new TreeMap<>();
        cluster.nodes().stream()
                .filter(node ->
                        resources.names().stream().allMatch(name -> node.total().get(name) >= resources.get(name)))
                .sorted(Comparator.comparing((NodeInfo node) -> !known.contains(node.name()))
                        .thenComparing(NodeInfo::name))
                .limit(MOST_NODES)
                .forEach(node -> asked.put(
                        node.name(),
                        submit(cluster.task().named("survey").cpus(0).onNode(node.name()))));
        Map<String, Map<String, String>> found = new TreeMap<>();
        asked.forEach((node, parts) -> {
            try {
                found.put(node, partsIn(parts));
            } catch (UnschedulableException | WorkerLostException gone) {
                // It runs no item either.
            }
        });
        // With no node that fits, an item's own demand makes one come.
        return found.isEmpty() ? Map.of("", partsIn(submit(tasks))) : found;
    }

    private Ref<?> submit(TaskBuilder builder) {
        return SubmittableCommand.resultOf(builder.command(survey.get()));
    }

    @SuppressWarnings("unchecked")
    private static Map<String, String> partsIn(Ref<?> result) {
        return (Map<String, String>) Objects.requireNonNull(result.get());
    }
}
