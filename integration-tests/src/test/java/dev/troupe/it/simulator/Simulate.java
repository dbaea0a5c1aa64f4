package dev.troupe.it.simulator;

import java.io.PrintStream;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Gatherers;
import java.util.stream.LongStream;

/** The command behind {@code bin/simulate}. */
public final class Simulate {
    private static final String USAGE = "usage: bin/simulate SEED | FIRST..LAST | envelope";

    /** A simulation that is run for each seed that {@code every} divides. */
    private record Kind(String name, String work, int every, Function<Long, World.Result> run) {}

    private static final List<Kind> KINDS = List.of(
            new Kind("seeds", "tasks, calls and actors", 1, seed -> new World(seed).run()),
            new Kind(
                    "with brief tasks",
                    "tasks, calls and actors",
                    7,
                    seed -> World.withBriefTasks(seed).run()),
            new Kind("of membership", "members", 1, seed -> new GossipWorld(seed).run()));

    private Simulate() {}

    public static void main(String[] args) {
        System.exit(run(args, System.out));
    }

    /** Tells the whole story of the first seed that fails, and the first line of the others'. Returns the exit code. */
    static int run(String[] args, PrintStream out) {
        if (List.of(args).equals(List.of("envelope"))) {
            envelope(out);
            return 0;
        }
        if (args.length != 1 || !args[0].matches("\\d{1,18}(\\.\\.\\d{1,18})?")) {
            out.println(USAGE);
            return 2;
        }
        String[] ends = args[0].split("\\.\\.", -1);
        long first = Long.parseLong(ends[0]);
        long last = Long.parseLong(ends[ends.length - 1]);
        if (last < first) {
            out.println("the range ends before it begins; " + USAGE);
            return 2;
        }
        long failed = 0;
        for (Kind kind : KINDS) {
            failed += play(kind, first, last, failed == 0, out);
        }
        return failed == 0 ? 0 : 1;
    }

    /** Returns how many seeds failed. */
    private static long play(Kind kind, long first, long last, boolean tellsStory, PrintStream out) {
        long seeds = 0;
        long failed = 0;
        long events = 0;
        long work = 0;
        long fingerprint = 0;
        // Worlds share nothing, so they run side by side. Their results come in the order of their seeds.
        Iterator<World.Result> results = LongStream.rangeClosed(first, last)
                .filter(seed -> seed % kind.every() == 0)
                .boxed()
                .gather(Gatherers.mapConcurrent(4 * Runtime.getRuntime().availableProcessors(), kind.run()))
                .iterator();
        while (results.hasNext()) {
            World.Result result = results.next();
            seeds++;
            events += result.events();
            work += result.work();
            fingerprint = 31 * fingerprint + result.fingerprint();
            if (result.trouble() != null) {
                out.println(
                        failed++ == 0 && tellsStory
                                ? result.trouble()
                                : result.trouble().lines().findFirst().orElseThrow());
            }
        }
        if (seeds > 0) {
            out.printf(
                    Locale.ROOT,
                    "%d %s, %d failed; %d %s; %d events; fingerprint %016x%n",
                    seeds,
                    kind.name(),
                    failed,
                    work,
                    kind.work(),
                    events,
                    fingerprint);
        }
        return failed;
    }

    private static void envelope(PrintStream out) {
        Envelope.run(Envelope.SIZES.getFirst()); // Warms up the JVM.
        for (int nodes : Envelope.SIZES) {
            Envelope.Result result = Envelope.run(nodes);
            out.printf(
                    Locale.ROOT,
                    "%d nodes, %d actors and %d groups, with %d nodes replaced and %d restarts of actors, in %.1f s of"
                            + " CPU time: %.2f ms and %.0f messages for each node%n",
                    nodes,
                    result.actors(),
                    result.groups(),
                    result.replaced(),
                    result.restarts(),
                    result.seconds(),
                    1000 * result.seconds() / nodes,
                    (double) result.messages() / nodes);
        }
    }
}
