package dev.troupe.it.simulator;

import dev.troupe.internal.autoscaler.core.Instance;
import dev.troupe.internal.autoscaler.plan.PlannerInput;
import dev.troupe.internal.wire.Frame;
import dev.troupe.internal.wire.RecordId;
import dev.troupe.internal.wire.ToNode;
import dev.troupe.internal.wire.ToRecord;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntSupplier;

/** A cloud, and each head's calls to it. Instances boot at their own pace, and launches go wrong in every way. */
final class ProviderModel {
    enum Mishap {
        NONE,
        THROWS,
        STARTS_AND_THROWS,
        HANGS,
        STARTS_AND_HANGS,
        NEVER_JOINS,
        JOINS_TOO_LATE
    }

    static final class Machine {
        final String id;
        final PlannerInput.NodeType type;
        final long orderedMs;

        /** Null until it has booted. */
        NodeModel node;

        boolean stopped;

        /** When it leaves the queue. */
        long startMs;

        Machine(String id, PlannerInput.NodeType type, long orderedMs) {
            this.id = id;
            this.type = type;
            this.orderedMs = orderedMs;
        }

        @Override
        public String toString() {
            return type.name() + " " + id + " with " + node;
        }
    }

    private record Call(NodeModel head, String launch) {}

    final List<Machine> machines = new ArrayList<>();

    /** What befalls the next launch of a type. */
    Function<String, Mishap> mishaps = _ -> Mishap.NONE;

    int longestBootMs = 2000;
    int stopMs = 1;

    /** How long the next launch waits in a batch system's queue; null if the provider has none. */
    IntSupplier queueMs;

    private final World world;
    private final Set<Call> underWay = new HashSet<>();
    private final Set<Call> hanging = new HashSet<>();
    private final Set<Call> stopsOrdered = new HashSet<>();
    private final Set<String> everStopped = new HashSet<>();

    ProviderModel(World world) {
        this.world = world;
    }

    List<Machine> running() {
        return machines.stream().filter(machine -> !machine.stopped).toList();
    }

    boolean isBusy() {
        return underWay.size() > hanging.size();
    }

    /** Like a real head, it makes one call for a launch at a time, and none to launch what it was told to stop. */
    void order(NodeModel head, ToNode.Provision order) {
        Call call = new Call(head, order.launch());
        if (order.inquiry()) {
            if (queueMs != null && !underWay.contains(call) && !stopsOrdered.contains(call)) {
                ToRecord.Provisioned standing = standing(call.launch);
                world.time.after(world.dice.between(0, 50), () -> send(head, standing));
            }
        } else if (order.type() == null) {
            stopsOrdered.add(call);
            if (hanging.remove(call)) {
                answer(call, false, "it did not answer in time");
            } else if (underWay.add(call)) {
                world.time.after(stopMs + world.dice.between(0, 50), () -> stop(call));
            }
        } else if (!stopsOrdered.contains(call) && underWay.add(call)) {
            PlannerInput.NodeType type = world.fleet.type(order.type());
            long orderedMs = world.nowMs();
            world.time.after(
                    world.dice.oneOf(1, 50, world.isStormy() ? 3000 : 1),
                    () -> launch(call, new Machine(call.launch, type, orderedMs), order.nodes()));
        }
    }

    private void launch(Call call, Machine machine, int perLaunch) {
        // Only a node's joining shows the autoscaler an instance that was launched after its stop.
        Mishap mishap = everStopped.contains(machine.id) ? Mishap.NONE : mishaps.apply(machine.type.name());
        if (mishap != Mishap.THROWS && mishap != Mishap.HANGS && of(machine.id).isEmpty()) {
            world.history.event(
                    "instance " + machine.id + " of type " + machine.type.name() + " starts; mishap " + mishap);
            long waitMs = queueMs == null ? 0 : queueMs.getAsInt();

            // A node's mishap befalls one machine of a launch, and spares the others.
            int unlucky = perLaunch == 1 ? 0 : world.dice.between(0, perLaunch - 1);
            for (int index = 0; index < perLaunch; index++) {
                Machine each = new Machine(Instance.idOf(machine.id, index), machine.type, machine.orderedMs);
                each.startMs = world.nowMs() + waitMs;
                machines.add(each);
                Mishap own = index == unlucky ? mishap : Mishap.NONE;
                long lateMs = own == Mishap.JOINS_TOO_LATE
                        ? world.fleet.launchTimeoutMs() + (queueMs == null ? 1500 : 4000)
                        : 0;
                if (own != Mishap.NEVER_JOINS) {
                    world.time.after(waitMs + lateMs + world.dice.between(1, longestBootMs), () -> boot(each));
                }
            }
        }
        switch (mishap) {
            case THROWS, STARTS_AND_THROWS -> answer(call, false, "out of capacity");
            case HANGS, STARTS_AND_HANGS -> hanging.add(call);
            case NONE, NEVER_JOINS, JOINS_TOO_LATE -> {
                underWay.remove(call);
                send(call.head, standing(call.launch));
            }
        }
    }

    private List<Machine> of(String launch) {
        return running().stream()
                .filter(machine -> Instance.launchOf(machine.id).equals(launch))
                .toList();
    }

    private ToRecord.Provisioned standing(String launch) {
        if (queueMs == null) {
            return new ToRecord.Provisioned(launch, false, null, null);
        }
        if (world.isStormy() && world.dice.chance(0.2)) {
            return new ToRecord.Provisioned(launch, false, null, "the queue cannot be read");
        }
        List<Machine> own = of(launch);
        return own.isEmpty()
                ? new ToRecord.Provisioned(launch, false, "its job has ended", null)
                : new ToRecord.Provisioned(
                        launch, false, null, world.nowMs() < own.getFirst().startMs ? "it waits its turn" : null);
    }

    private void boot(Machine machine) {
        if (!machine.stopped) {
            machine.node = world.membership.join(false, machine.type.resources(), machine.type.labels(), machine.id);
        }
    }

    private void stop(Call call) {
        if (world.isStormy() && world.dice.chance(0.2)) {
            answer(call, true, "too many requests");
            return;
        }
        everStopped.add(call.launch);
        of(call.launch).forEach(this::switchOff);
        answer(call, true, null);
    }

    private void switchOff(Machine machine) {
        world.history.event("instance " + machine.id + " is stopped");
        machine.stopped = true;
        NodeModel node = machine.node;
        if (node != null && node.alive) {
            Invariant.REMOVAL_SPARES_WORK.require(
                    node.lost || node.left || !node.admitted, null, node + " was stopped while it could have work");
            node.left |= !node.admitted;
            new Faults(world).kill(node);
        }
    }

    private void answer(Call call, boolean stopped, String error) {
        underWay.remove(call);
        send(call.head, new ToRecord.Provisioned(call.launch, stopped, error, null));
    }

    private static void send(NodeModel head, ToRecord.Provisioned answer) {
        head.route(new Frame(head.id, RecordId.AUTOSCALER, null, 0, 0, List.of(answer)));
    }
}
