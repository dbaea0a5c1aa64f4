package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.Shape;
import java.util.Map;
import java.util.TreeMap;

/** What is left of a node's resources. A loan that is being given back can make the CPUs negative for a while. */
public final class Tally {
    private final Map<String, Long> left;

    /** An actor has no task boundary at which to give way, so no actor may borrow from another. */
    private long cpusForActors;

    public Tally(Amounts total) {
        left = new TreeMap<>(total.units());
        cpusForActors = total.get(Amounts.CPU);
    }

    public boolean fits(Shape shape) {
        for (Map.Entry<String, Long> each : shape.resources().units().entrySet()) {
            if (each.getValue() > left.getOrDefault(each.getKey(), 0L)) {
                return false;
            }
        }
        return actorCpus(shape) <= cpusForActors;
    }

    private static long actorCpus(Shape shape) {
        return shape.actor() ? shape.resources().get(Amounts.CPU) : 0;
    }

    public void take(Shape shape) {
        cpusForActors -= actorCpus(shape);
        shape.resources().units().forEach((name, units) -> left.merge(name, -units, Long::sum));
    }

    /** Gives back what a lease had, less the CPUs if it had lent them. */
    public void giveBack(Shape shape, boolean lent) {
        if (lent) {
            lend(shape.resources(), false);
        }
        cpusForActors += actorCpus(shape);
        shape.resources().units().forEach((name, units) -> left.merge(name, units, Long::sum));
    }

    /** Begins or ends the loan of a lease's CPUs. Nothing else is ever lent. */
    public void lend(Amounts amounts, boolean lent) {
        long cpus = amounts.get(Amounts.CPU);
        left.merge(Amounts.CPU, lent ? cpus : -cpus, Long::sum);
    }

    public long cpus() {
        return left.getOrDefault(Amounts.CPU, 0L);
    }

    public Amounts available() {
        return new Amounts(left);
    }
}
