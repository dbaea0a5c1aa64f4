package dev.troupe.internal.autoscaler.plan;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.autoscaler.plan.PlannerInput.Demand;
import dev.troupe.internal.autoscaler.plan.PlannerInput.NodeType;
import dev.troupe.internal.wire.Amounts;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers a snapshot's resources and node types, so that packing is arithmetic on arrays. */
final class ResourceIndex {
    static final int CPU = 0;
    static final int GPU = 1;

    final List<NodeType> types;
    final int maxWorkers;
    private final Map<String, Integer> resources = new LinkedHashMap<>();
    private final Map<String, Integer> typeNumbers = new LinkedHashMap<>();
    private final List<long[]> sizes;

    ResourceIndex(PlannerInput snapshot) {
        types = snapshot.types();
        maxWorkers = snapshot.limits().maxWorkers();
        types.forEach(type -> typeNumbers.put(type.name(), typeNumbers.size()));
        resources.put(Amounts.CPU, CPU);
        resources.put("GPU", GPU);
        // What only nodes have is left out: every node may have a resource of its own, which nothing asks for.
        Stream<Demand> asked = Stream.of(
                        snapshot.demands().stream(),
                        snapshot.floor().stream(),
                        snapshot.groups().stream().flatMap(group -> group.bundles().stream()))
                .flatMap(each -> each);
        Stream.concat(types.stream().map(NodeType::resources), asked.map(Demand::resources))
                .flatMap(amounts -> amounts.units().keySet().stream())
                .forEach(name -> resources.putIfAbsent(name, resources.size()));
        sizes = types.stream().map(type -> vector(type.resources())).toList();
    }

    long[] vector(Amounts amounts) {
        long[] vector = new long[resources.size()];
        amounts.units().forEach((name, units) -> {
            Integer number = resources.get(name);
            if (number != null) {
                vector[number] = units;
            }
        });
        return vector;
    }

    int resource(String name) {
        return requireNonNull(resources.get(name));
    }

    /** Returns the resources of an empty node. The array is shared, and must not be changed. */
    long[] size(int type) {
        return sizes.get(type);
    }

    /** Returns -1 if there is no such type. */
    int numberOf(@Nullable String type) {
        return typeNumbers.getOrDefault(type, -1);
    }
}
