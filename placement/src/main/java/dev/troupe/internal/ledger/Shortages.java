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
            case LeaseDemand want -> ofWant(want);
            case Group group -> ofGroup(group);
        };
    }

    private WaitReason ofWant(LeaseDemand want) {
        BundleId bundle = want.shape.constraints().bundle();
        List<ResourceScope> rooms =
                ledger.rooms(bundle).filter(room -> room.couldHold(want.shape)).toList();
        Group group = bundle == null ? null : ledger.groups.find(bundle.group());
        if (group != null && rooms.isEmpty()) {
            return new WaitReason.Awaits("group " + group.address, of(group));
        }
        Amounts wanted = want.shape.resources();
        WaitReason shortage = want.unmet() == 0
                ? null
                : shortage(
                        want,
                        wanted,
                        rooms,
                        room -> room.openTo(want).seenBy(want.shape),
                        bundle == null ? "node" : "bundle",
                        "");
        if (shortage != null) {
            return shortage;
        }
        if (want.unmet() > 0 && rooms.isEmpty() && ledger.outlook.types() != null) {
            return new WaitReason.Delayed(LAUNCH);
        }
        if (want.unmet() == 0 || rooms.isEmpty() || ledger.grants.choose(want) != null) {
            return new WaitReason.Delayed("a lease that is on its way");
        }
        boolean closed = rooms.stream().noneMatch(room -> room.node.isOpen());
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
        Function<ResourceScope, FreeResources> open = room -> room.openTo(group).firm();
        for (Amounts unit : units) {
            List<ResourceScope> rooms =
                    roomsOf(spec).filter(room -> room.empty.fits(unit)).toList();
            if (rooms.isEmpty()) {
                return new WaitReason.Delayed(LAUNCH);
            }
            WaitReason shortage =
                    rooms.stream().anyMatch(room -> open.apply(room).fits(unit))
                            ? null
                            : shortage(
                                    group,
                                    unit,
                                    rooms,
                                    open,
                                    "node",
                                    units.size() == 1 && unit.equals(missing.getFirst()) ? count : "");
            if (shortage != null) {
                return shortage;
            }
        }
        // Each would fit alone, so it is the resource of which least is left for them all together.
        List<ResourceScope> rooms = roomsOf(spec)
                .filter(room -> missing.stream().anyMatch(room.empty::fits))
                .toList();
        String resource = Collections.min(
                sum.units().keySet(),
                Comparator.comparingDouble(name -> rooms.stream()
                                .mapToDouble(room -> open.apply(room).get(name))
                                .sum()
                        / sum.get(name)));
        List<ResourceScope> used = rooms.stream()
                .filter(room -> open.apply(room).get(resource) < room.empty.get(resource))
                .toList();
        return new WaitReason.Shortfall(
                missing.size() + " bundles with " + sum.inWords() + " in all",
                resource,
                used.size(),
                rooms.size(),
                "node",
                holders(group, resource, used));
    }

    private Stream<ResourceScope> roomsOf(GroupSpec spec) {
        Set<Constraints> places = new HashSet<>(spec.places());
        return ledger.rooms(null)
                .filter(room -> places.isEmpty() || places.stream().anyMatch(place -> place.allow(room.node.spec)));
    }

    /** Names the resource that most of the rooms lack, or returns null if an open one lacks nothing. */
    private static @Nullable WaitReason shortage(
            Request request,
            Amounts wanted,
            List<ResourceScope> rooms,
            Function<ResourceScope, FreeResources> open,
            String place,
            String prefix) {
        Map<String, List<ResourceScope>> lacking = new TreeMap<>();
        for (ResourceScope room : rooms) {
            String resource = open.apply(room).shortOf(wanted);
            if (resource != null) {
                lacking.computeIfAbsent(resource, _ -> new ArrayList<>()).add(room);
            } else if (room.node.isOpen()) {
                return null;
            }
        }
        return lacking.entrySet().stream()
                .max(Comparator.comparingInt(each -> each.getValue().size()))
                .map(worst -> new WaitReason.Shortfall(
                        prefix + wanted.inWords(),
                        worst.getKey(),
                        worst.getValue().size(),
                        rooms.size(),
                        place,
                        holders(request, worst.getKey(), worst.getValue())))
                .orElse(null);
    }

    private static List<WaitReason.Holding> holders(Request request, String resource, List<ResourceScope> rooms) {
        Map<String, Long> units = new TreeMap<>();
        for (ResourceScope room : rooms) {
            room.occupants.forEach(
                    occupant -> units.merge(occupant.holder(), occupant.amounts.get(resource), Long::sum));
            room.claims.stream()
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
