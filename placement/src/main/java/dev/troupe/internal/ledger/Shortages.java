package dev.troupe.internal.ledger;

import dev.troupe.Strategy;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.Constraints;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.WaitReason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says why a request is not served: which resource is short, in how many places, and who holds it. */
final class Shortages {
    private static final int MOST_HOLDERS = 5;

    private static final String LAUNCH = "the autoscaler to launch a node that can hold it; see 'troupe list events'";

    private final Ledger ledger;

    Shortages(Ledger ledger) {
        this.ledger = ledger;
    }

    WaitReason of(Request request) {
        if (request.unfit != null) {
            return new WaitReason.Impossible(request.unfit);
        }
        return switch (request) {
            case LeaseDemand demand -> ofDemand(demand);
            case Group group -> ofGroup(group);
        };
    }

    private WaitReason ofDemand(LeaseDemand demand) {
        BundleId bundle = demand.shape.constraints().bundle();
        List<ResourceScope> scopes = ledger.scopes(bundle)
                .filter(scope -> scope.couldHold(demand.shape))
                .toList();
        Group group = bundle == null ? null : ledger.groups.find(bundle.group());
        if (group != null && scopes.isEmpty()) {
            return new WaitReason.Awaits("group " + group.address, of(group));
        }
        Amounts wanted = demand.shape.resources();
        WaitReason shortage = demand.unmet() == 0
                ? null
                : shortage(
                        demand,
                        wanted,
                        scopes,
                        scope -> scope.openTo(demand).seenBy(demand.shape),
                        bundle == null ? "node" : "bundle",
                        "");
        if (shortage != null) {
            return shortage;
        }
        if (demand.unmet() > 0 && scopes.isEmpty() && ledger.outlook.types() != null) {
            return new WaitReason.Delayed(LAUNCH);
        }
        if (demand.unmet() == 0 || scopes.isEmpty() || ledger.grants.choose(demand) != null) {
            return new WaitReason.Delayed("a lease that is on its way");
        }
        boolean closed = scopes.stream().noneMatch(scope -> scope.node.isOpen());
        return new WaitReason.Delayed(
                closed
                        ? "a node that is unreachable or draining"
                        : "other tasks to end, as the nodes run as many as they may");
    }

    private WaitReason ofGroup(Group group) {
        GroupSpec spec = group.spec;
        if (spec == null) {
            return new WaitReason.Delayed("its record to declare it");
        }
        if (group.isReady()) {
            return new WaitReason.Placed(
                    "is reserved",
                    group.nodes().values().stream()
                            .map(node -> node.spec.name())
                            .distinct()
                            .toList());
        }
        if (group.isComplete() || !ledger.groups.mayPlace(group)) {
            return new WaitReason.Delayed("its nodes to answer");
        }
        String deadlock = ledger.brokenGroups.deadlocks.causeFor(group);
        if (deadlock != null) {
            return new WaitReason.Delayed(deadlock);
        }
        List<Amounts> missing = BundlePlacer.order(spec.bundles()).stream()
                .filter(index -> !group.bundles.containsKey(index))
                .map(spec.bundles()::get)
                .toList();
        Amounts sum = missing.stream().reduce(Amounts.NONE, Amounts::plus);
        List<Amounts> units = spec.strategy() == Strategy.STRICT_PACK
                ? List.of(sum)
                : missing.stream().distinct().toList();
        String count = missing.size() == 1 ? "a bundle of " : missing.size() + " bundles of ";
        Function<ResourceScope, FreeResources> open =
                scope -> scope.openTo(group).firm();
        for (Amounts unit : units) {
            List<ResourceScope> scopes =
                    scopesOf(spec).filter(scope -> scope.empty.fits(unit)).toList();
            if (scopes.isEmpty()) {
                return new WaitReason.Delayed(LAUNCH);
            }
            WaitReason shortage =
                    scopes.stream().anyMatch(scope -> open.apply(scope).fits(unit))
                            ? null
                            : shortage(
                                    group,
                                    unit,
                                    scopes,
                                    open,
                                    "node",
                                    units.size() == 1 && unit.equals(missing.getFirst()) ? count : "");
            if (shortage != null) {
                return shortage;
            }
        }
        // Each would fit alone, so it is the resource of which least is left for them all together.
        List<ResourceScope> scopes = scopesOf(spec)
                .filter(scope -> missing.stream().anyMatch(scope.empty::fits))
                .toList();
        String resource = Collections.min(
                sum.units().keySet(),
                Comparator.comparingDouble(name -> scopes.stream()
                                .mapToDouble(scope -> open.apply(scope).get(name))
                                .sum()
                        / sum.get(name)));
        List<ResourceScope> used = scopes.stream()
                .filter(scope -> open.apply(scope).get(resource) < scope.empty.get(resource))
                .toList();
        return new WaitReason.Shortfall(
                missing.size() + " bundles with " + sum.inWords() + " in all",
                resource,
                used.size(),
                scopes.size(),
                "node",
                holders(group, resource, used));
    }

    private Stream<ResourceScope> scopesOf(GroupSpec spec) {
        Set<Constraints> places = new HashSet<>(spec.places());
        return ledger.scopes(null)
                .filter(scope -> places.isEmpty() || places.stream().anyMatch(place -> place.allow(scope.node.spec)));
    }

    /** Names the resource that most of the scopes lack, or returns null if an open one lacks nothing. */
    private @Nullable WaitReason shortage(
            Request request,
            Amounts wanted,
            List<ResourceScope> scopes,
            Function<ResourceScope, FreeResources> open,
            String place,
            String prefix) {
        Map<String, List<ResourceScope>> lacking = new TreeMap<>();
        for (ResourceScope scope : scopes) {
            String resource = open.apply(scope).shortOf(wanted);
            if (resource != null) {
                lacking.computeIfAbsent(resource, _ -> new ArrayList<>()).add(scope);
            } else if (scope.node.isOpen()) {
                return null;
            }
        }
        return lacking.entrySet().stream()
                .max(Comparator.comparingInt(each -> each.getValue().size()))
                .map(worst -> new WaitReason.Shortfall(
                        prefix + wanted.inWords(),
                        worst.getKey(),
                        worst.getValue().size(),
                        scopes.size(),
                        place,
                        holders(request, worst.getKey(), worst.getValue())))
                .orElse(null);
    }

    private String holderOf(Occupant occupant) {
        String name = occupant instanceof GrantedLease lease ? ledger.histories.nameOf(lease.demand.job.id) : "";
        return name.isEmpty() ? occupant.holder() : occupant.holder() + " '" + name + "'";
    }

    private List<WaitReason.Holding> holders(Request request, String resource, List<ResourceScope> scopes) {
        Map<String, Long> units = new TreeMap<>();
        for (ResourceScope scope : scopes) {
            // A CPU that is lent and borrowed has two holders, and counts for the one that uses it.
            long left = scope.empty.get(resource);
            for (Occupant occupant : scope.occupants.stream()
                    .sorted(Comparator.comparing(Occupant::isLent))
                    .toList()) {
                long held = resource.equals(Amounts.CPU)
                        ? Math.min(left, occupant.amounts.get(resource))
                        : occupant.amounts.get(resource);
                left -= held;
                units.merge(holderOf(occupant), held, Long::sum);
            }
            scope.claims.stream()
                    .filter(claim -> !request.claims.contains(claim))
                    .forEach(claim -> units.merge(
                            "a claim for work that has waited longer", claim.amounts.get(resource), Long::sum));
        }
        return units.entrySet().stream()
                .filter(each -> each.getValue() > 0)
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .limit(MOST_HOLDERS)
                .map(each -> new WaitReason.Holding(each.getKey(), each.getValue()))
                .toList();
    }
}
