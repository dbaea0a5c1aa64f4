package dev.troupe.it.simulator;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.BundleId;
import dev.troupe.internal.wire.LeaseId;
import dev.troupe.internal.wire.NodeSpec;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.ToLedger;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The invariants of a node's resources: its own, those of each bundle, and those of each GPU. */
final class RoomChecks {
    private RoomChecks() {}

    static void check(NodeModel node, List<ToLedger.HeldLease> leases) {
        List<ToLedger.HeldBundle> bundles = node.core().bundles();
        if (leases.isEmpty() && bundles.isEmpty()) {
            return;
        }
        Map<String, Long> own = new TreeMap<>();
        add(
                own,
                node.spec.total(),
                IntStream.range(0, node.spec.gpuIds().size()).boxed().toList(),
                1);
        Map<BundleId, Map<String, Long>> rooms = new LinkedHashMap<>();
        rooms.put(null, own);
        for (ToLedger.HeldBundle bundle : bundles) {
            checkGroup(node, bundle);
            add(own, bundle.amounts(), bundle.gpus(), -1);
            if (bundle.committed()) {
                add(rooms.computeIfAbsent(bundle.id(), _ -> new TreeMap<>()), bundle.amounts(), bundle.gpus(), 1);
            }
        }
        List<LeaseId> recalled = node.core().recalled();
        for (ToLedger.HeldLease lease : leases) {
            Map<String, Long> room = rooms.get(lease.bundle());
            Invariant.GROUP_IS_WHOLE.require(room != null, null, "a lease lies in a bundle that is not committed");
            add(room, lease.shape().resources(), lease.gpus(), -1);
            if (lease.lent() || recalled.contains(lease.id())) {
                room.merge(Amounts.CPU, lease.shape().resources().get(Amounts.CPU), Long::sum);
            }
        }
        rooms.forEach((bundle, room) -> {
            if (room.values().stream().anyMatch(left -> left < 0)) {
                throw Invariant.LEASES_FIT_THE_NODE.broken(
                        null, (bundle == null ? "" : bundle + " on ") + node + " is left with " + room);
            }
        });
    }

    /** Each device counts as a resource of its own. */
    private static void add(Map<String, Long> room, Amounts amounts, List<Integer> gpus, int sign) {
        long units = amounts.get(Amounts.GPU);
        Invariant.LEASES_FIT_THE_NODE.require(
                gpus.size() == Math.ceilDiv(units, Amounts.ONE), null, "GPUs were given out without their devices");
        amounts.units().forEach((name, amount) -> room.merge(name, sign * amount, Long::sum));
        gpus.forEach(device -> room.merge("device " + device, sign * units / gpus.size(), Long::sum));
    }

    private static void checkGroup(NodeModel node, ToLedger.HeldBundle bundle) {
        GroupPlan group = node.world.history.groups.get(bundle.id().group());
        RefId id = bundle.id().group().id();
        group.held.add(bundle.id().index());
        Invariant.REFUSED_GROUP_HOLDS_NOTHING.require(!group.refused, id, "has a bundle");
        Invariant.GROUP_IS_WHOLE.require(
                !bundle.committed() || group.held.size() == group.spec.bundles().size(),
                id,
                "was committed before each bundle was held");
    }

    /** Checks the lease and the JVM that a task or an actor has been given. */
    static void checkPlace(Plan plan, ToLedger.HeldLease lease, SimulatedWorker worker) {
        NodeSpec node = worker.node.spec;
        BundleId asked = plan.shape.constraints().bundle();
        BundleId given = lease.bundle();
        boolean inBundle = (asked == null || given == null)
                ? Objects.equals(asked, given)
                : asked.equals(given) || asked.equals(new BundleId(given.group(), BundleId.ANY));
        String devices = lease.gpus().stream().map(node.gpuIds()::get).collect(Collectors.joining(","));
        Invariant.WORK_RUNS_WHERE_IT_ASKED.require(
                inBundle
                        && plan.shape.constraints().allow(node)
                        && plan.shape.resources().equals(lease.shape().resources()),
                plan.id,
                "runs on the wrong lease");
        Invariant.WORK_RUNS_WHERE_IT_ASKED.require(
                devices.equals(worker.profile.env().get("CUDA_VISIBLE_DEVICES")),
                plan.id,
                "sees GPUs that are not its own");
    }
}
