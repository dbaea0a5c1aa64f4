package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Shape;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What is left of a node's or a bundle's resources. GPUs are counted by device, as a fraction must lie on one. A loan
 * that is being given back can make the CPUs negative for a while.
 */
public final class FreeResources {
    private final Map<String, Long> left;
    /** By the device's number on its node. */
    private final long[] devices;

    private long lentCpus;

    /** Actors and bundles have no task boundary at which to give way, so together they never have more than there is. */
    private long cpusToKeep;

    /** Starts with a whole node free, its GPUs numbered from zero. */
    public FreeResources(Amounts total) {
        this(
                total,
                IntStream.range(0, (int) Math.ceilDiv(total.get(Amounts.GPU), Amounts.ONE))
                        .boxed()
                        .toList());
    }

    /** Starts with a whole bundle free, on the given devices of its node. */
    public FreeResources(Amounts total, List<Integer> gpus) {
        left = new HashMap<>(total.units());
        cpusToKeep = total.get(Amounts.CPU);
        long units = total.get(Amounts.GPU);
        devices = new long[gpus.isEmpty() ? 0 : Collections.max(gpus) + 1];
        for (int device : gpus) {
            devices[device] = Math.min(units, Amounts.ONE);
            units -= Amounts.ONE;
        }
    }

    private FreeResources(FreeResources other) {
        left = new HashMap<>(other.left);
        devices = other.devices.clone();
        lentCpus = other.lentCpus;
        cpusToKeep = other.cpusToKeep;
    }

    public FreeResources copy() {
        return new FreeResources(this);
    }

    /** Returns a copy without the lent CPUs. A bundle never gives way, so it may not borrow. */
    public FreeResources firm() {
        FreeResources firm = copy();
        firm.left.merge(Amounts.CPU, -lentCpus, Long::sum);
        firm.lentCpus = 0;
        return firm;
    }

    public boolean fits(Amounts wanted) {
        return shortOf(wanted) == null;
    }

    /** Several bundles on one node add up to amounts that no one lease could have, so this leaves devices out. */
    boolean covers(Amounts amounts) {
        for (Map.Entry<String, Long> each : amounts.units().entrySet()) {
            if (each.getValue() > get(each.getKey())) {
                return false;
            }
        }
        return true;
    }

    /** Returns what is free as work of this shape sees it: an actor may borrow from tasks, but not from actors. */
    public FreeResources seenBy(Shape shape) {
        if (!shape.actor() || cpus() <= cpusToKeep) {
            return this;
        }
        FreeResources seen = copy();
        seen.left.put(Amounts.CPU, cpusToKeep);
        return seen;
    }

    /** Notes that what is taken, or given back with a sign of minus one, is an actor's or a bundle's. */
    public void keep(Amounts amounts, int sign) {
        cpusToKeep -= sign * amounts.get(Amounts.CPU);
    }

    /** Returns whether the amounts fit, with their GPUs on exactly these devices. */
    public boolean fits(Amounts wanted, List<Integer> gpus) {
        return fits(wanted)
                && gpus.stream().allMatch(device -> device < devices.length && devices[device] >= perDevice(wanted));
    }

    /** Returns a resource of which there is too little, or null if there is enough of all. */
    public @Nullable String shortOf(Amounts wanted) {
        for (Map.Entry<String, Long> each : wanted.units().entrySet()) {
            if (each.getValue() > get(each.getKey())) {
                return each.getKey();
            }
        }
        long gpus = wanted.get(Amounts.GPU);
        long missing = Math.ceilDiv(gpus, Amounts.ONE);
        for (int device = 0; missing > 0 && device < devices.length; device++) {
            missing -= devices[device] >= Math.min(gpus, Amounts.ONE) ? 1 : 0;
        }
        return missing > 0 ? Amounts.GPU : null;
    }

    /** Picks devices for amounts that fit. A fraction goes to the fullest that has room, which keeps others whole. */
    public List<Integer> devicesFor(Amounts wanted) {
        long gpus = wanted.get(Amounts.GPU);
        if (gpus == 0) {
            return List.of();
        }
        return IntStream.range(0, devices.length)
                .filter(device -> devices[device] >= perDevice(wanted))
                .boxed()
                .sorted(Comparator.comparingLong(device -> devices[device]))
                .limit(Math.ceilDiv(gpus, Amounts.ONE))
                .toList();
    }

    /** Returns the ways to place amounts that fit, the best first. Only a fraction has more than one that differ. */
    List<List<Integer>> deviceChoices(Amounts wanted) {
        long gpus = wanted.get(Amounts.GPU);
        if (gpus == 0 || gpus >= Amounts.ONE) {
            return List.of(devicesFor(wanted));
        }
        Map<Long, List<Integer>> byFreeAmount = new TreeMap<>();
        for (int device = 0; device < devices.length; device++) {
            if (devices[device] >= gpus) {
                byFreeAmount.putIfAbsent(devices[device], List.of(device));
            }
        }
        return List.copyOf(byFreeAmount.values());
    }

    private static long perDevice(Amounts amounts) {
        return Math.min(amounts.get(Amounts.GPU), Amounts.ONE);
    }

    public void take(Amounts amounts, List<Integer> gpus) {
        add(amounts, gpus, -1);
    }

    /** Gives back what a lease had. Its loan must have ended. */
    public void giveBack(Amounts amounts, List<Integer> gpus) {
        add(amounts, gpus, 1);
    }

    private void add(Amounts amounts, List<Integer> gpus, int sign) {
        amounts.units().forEach((name, units) -> left.merge(name, sign * units, Long::sum));
        gpus.forEach(device -> devices[device] += sign * perDevice(amounts));
    }

    /** Begins or ends the loan of a lease's CPUs. Nothing else is ever lent. */
    public void lend(Amounts amounts, boolean lent) {
        long cpus = lent ? amounts.get(Amounts.CPU) : -amounts.get(Amounts.CPU);
        left.merge(Amounts.CPU, cpus, Long::sum);
        lentCpus += cpus;
    }

    public long get(String resource) {
        return left.getOrDefault(resource, 0L);
    }

    long lentCpus() {
        return lentCpus;
    }

    public long cpus() {
        return get(Amounts.CPU);
    }

    public Amounts available() {
        return new Amounts(left);
    }
}
