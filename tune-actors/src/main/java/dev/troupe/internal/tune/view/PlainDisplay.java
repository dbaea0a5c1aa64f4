package dev.troupe.internal.tune.view;

import java.io.PrintStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Prints a line for each trial that ends, and now and then one on the whole experiment. */
final class PlainDisplay implements Progress.Display {
    private static final long FIRST_STATUS_MS = 5_000;
    private static final long MAX_STATUS_INTERVAL_MS = 60_000;

    private final PrintStream err;
    private final Set<String> ended = new HashSet<>();
    private long intervalMs = FIRST_STATUS_MS;
    private long nextStatusMs;

    PlainDisplay(Overview first, PrintStream err) {
        this.err = err;
        for (Overview.Row row : first.trials()) {
            if (StatusLines.ended(row)) {
                ended.add(row.id());
            }
        }
        nextStatusMs = first.elapsedMs() + intervalMs;
    }

    @Override
    public void update(Overview overview) {
        List<String> lines = endings(overview);
        if (overview.elapsedMs() >= nextStatusMs) {
            intervalMs = Math.min(2 * intervalMs, MAX_STATUS_INTERVAL_MS);
            nextStatusMs = overview.elapsedMs() + intervalMs;
            lines.add(StatusLines.statusAndBest(overview));
        }
        print(lines);
    }

    @Override
    public void finish(Overview overview) {
        List<String> lines = endings(overview);
        lines.add(StatusLines.status(overview));
        lines.addAll(StatusLines.summary(overview));
        print(lines);
    }

    private List<String> endings(Overview overview) {
        List<String> lines = new ArrayList<>();
        for (Overview.Row row : overview.trials()) {
            if (!StatusLines.ended(row)) {
                ended.remove(row.id());
            } else if (ended.add(row.id())) {
                lines.add(StatusLines.ending(overview, row));
            }
        }
        return lines;
    }

    /** In one call, so that another experiment's lines do not come between. */
    private void print(List<String> lines) {
        if (!lines.isEmpty()) {
            err.print(String.join("\n", lines) + "\n");
            err.flush();
        }
    }
}
