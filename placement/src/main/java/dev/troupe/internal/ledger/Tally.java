package dev.troupe.internal.ledger;

import dev.troupe.internal.wire.Amounts;
import java.util.Map;
import java.util.TreeMap;

/** What is left of a node's resources. A loan that is being given back can make the CPUs negative for a while. */
public final class Tally {
    private final Map<String, Long> left;

    public Tally(Amounts total) {
        left = new TreeMap<>(total.units());
    }

    public boolean fits(Amounts wanted) {
        for (Map.Entry<String, Long> each : wanted.units().entrySet()) {
            if (each.getValue() > left.getOrDefault(each.getKey(), 0L)) {
                return false;
            }
        }
        return true;
    }

    public void take(Amounts amounts) {
        amounts.units().forEach((name, units) -> left.merge(name, -units, Long::sum));
    }

    /** Gives back what a lease had, less the CPUs if it had lent them. */
    public void giveBack(Amounts amounts, boolean lent) {
        if (lent) {
            lend(amounts, false);
        }
        amounts.units().forEach((name, units) -> left.merge(name, units, Long::sum));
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
