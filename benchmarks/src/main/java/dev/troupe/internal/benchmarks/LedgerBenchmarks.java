package dev.troupe.internal.benchmarks;

import dev.troupe.Resources;
import dev.troupe.Strategy;
import dev.troupe.internal.channel.Core;
import dev.troupe.internal.wire.Amounts;
import dev.troupe.internal.wire.GroupAddress;
import dev.troupe.internal.wire.GroupSpec;
import dev.troupe.internal.wire.JobId;
import dev.troupe.internal.wire.JvmProfile;
import dev.troupe.internal.wire.RefId;
import dev.troupe.internal.wire.Shape;
import dev.troupe.internal.wire.ToLedger;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Measures the ledger's core by itself, at sizes that no one machine could run. Start it with {@code benchmarks/ledger}. */
public final class LedgerBenchmarks {
    private static final int NODES = 2000;
    private static final int GROUPS = 10_000;
    private static final int CLOSES = 100;
    private static final int GRANTS = 50_000;
    private static final Shape ONE_CPU = new Shape(Amounts.of(Resources.cpus(1)), false, JvmProfile.SHARED);

    private static final Bench BENCH = new Bench(0, 3, System.out::println, System::nanoTime);

    private LedgerBenchmarks() {}

    public static void main(String[] args) {
        if (args.length > 0) {
            System.err.println("usage: benchmarks/ledger");
            System.exit(2);
        }
        BENCH.report("ledger_10000_groups", BENCH.sample(LedgerBenchmarks::placeGroups), "s");
        BENCH.report("ledger_close_while_5000_wait", BENCH.sample(LedgerBenchmarks::millisPerClose), "ms");
        BENCH.report("ledger_10000_bundles", BENCH.sample(LedgerBenchmarks::placeLargestGroup), "s");
        microsPerGrant(20);
        for (int nodes : List.of(20, 200, NODES)) {
            BENCH.report("ledger_grant_" + nodes + "_nodes", BENCH.sample(() -> microsPerGrant(nodes)), "us");
        }
        BENCH.report("ledger_contested_second", BENCH.sample(LedgerBenchmarks::contestedSecond), "s");
    }

    private static double placeGroups() {
        BareLedger ledger = new BareLedger(NODES);
        JobId job = ledger.newJob();
        List<GroupSpec> groups = groups(job, 1);
        double seconds = BENCH.timed(() -> groups.forEach(group -> reserve(ledger, job, group)));
        if (ledger.reservedGroups() != GROUPS) {
            throw new IllegalStateException("only " + ledger.reservedGroups() + " groups were reserved");
        }
        return seconds;
    }

    /** Only about half of these groups fit. */
    private static double millisPerClose() {
        BareLedger ledger = new BareLedger(NODES);
        JobId job = ledger.newJob();
        groups(job, 4).forEach(group -> reserve(ledger, job, group));
        return 1e3 / CLOSES * BENCH.timed(() -> IntStream.range(0, CLOSES).forEach(_ -> ledger.closeGroup(job)));
    }

    /** Groups of every strategy, with 1 to 4 bundles of several sizes. */
    private static List<GroupSpec> groups(JobId job, int scale) {
        SplittableRandom random = new SplittableRandom(1);
        return IntStream.range(0, GROUPS)
                .mapToObj(i -> group(
                        job,
                        i,
                        Stream.generate(() -> bundle(random, scale))
                                .limit(random.nextInt(1, 5))
                                .toList(),
                        List.of(Strategy.values()).get(i % 4)))
                .toList();
    }

    private static Amounts bundle(SplittableRandom random, int scale) {
        int cpus = scale * random.nextInt(1, 3);
        return Amounts.of(
                Resources.cpus(cpus).with(Amounts.GPU, random.nextInt(10) == 0 ? 0.5 * random.nextInt(1, 3) : 0));
    }

    private static double placeLargestGroup() {
        BareLedger ledger = new BareLedger(NODES);
        JobId job = ledger.newJob();
        return BENCH.timed(() -> {
            reserve(
                    ledger,
                    job,
                    group(
                            job,
                            0,
                            Collections.nCopies(GroupSpec.MOST_BUNDLES, Amounts.of(Resources.cpus(4))),
                            Strategy.SPREAD));
            ledger.closeGroup(job);
        });
    }

    private static GroupSpec group(JobId job, int number, List<Amounts> bundles, Strategy strategy) {
        return new GroupSpec(new GroupAddress(new RefId(job.value(), 0, number), null), bundles, strategy, 0, job);
    }

    private static void reserve(BareLedger ledger, JobId job, GroupSpec group) {
        ledger.tell(job, new ToLedger.WantGroup(group));
        ledger.tell(job, new ToLedger.AwaitGroup(group.address()));
    }

    /** The cluster is full and work waits, so each lease that ends is granted anew. */
    private static double microsPerGrant(int nodes) {
        BareLedger ledger = new BareLedger(nodes);
        demand(ledger, ledger.newJob(), Integer.MAX_VALUE);
        return 1e6 / GRANTS * BENCH.timed(() -> IntStream.range(0, GRANTS).forEach(_ -> ledger.endLease()));
    }

    /** What one second costs while 20 jobs want more of a full cluster whose tasks do not end. */
    private static double contestedSecond() {
        BareLedger ledger = new BareLedger(NODES);
        List<JobId> jobs = Stream.generate(ledger::newJob).limit(20).toList();
        jobs.forEach(job -> demand(ledger, job, NODES * BareLedger.CPUS / jobs.size()));
        jobs.forEach(job -> demand(ledger, job, Integer.MAX_VALUE));
        return BENCH.timed(() -> LongStream.range(0, 1000 / Core.TICK_MS).forEach(_ -> ledger.tick()));
    }

    private static void demand(BareLedger ledger, JobId job, int leases) {
        ledger.tell(job, new ToLedger.Demand(ONE_CPU, leases, 0, 0, List.of(), false));
    }
}
