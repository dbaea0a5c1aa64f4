package dev.troupe.internal.session;

import dev.troupe.internal.link.Clock;
import dev.troupe.internal.process.Terminals;
import java.io.PrintStream;
import java.util.Locale;
import java.util.function.LongSupplier;

/** Shows a count as it grows: in one line that is redrawn on a terminal, and in a new line now and then elsewhere. */
public final class ProgressBar {
    private static final int WIDTH = 24;
    private static final long REDRAW_MS = 100;
    private static final long NEW_LINE_MS = 5000;
    private static final String ERASE_REST = "\033[K";

    private final String label;
    private final long total;
    private final PrintStream out;
    private final boolean redraws;
    private final LongSupplier clockMs;
    private final long startMs;
    private long shownMs;
    private long done;
    private boolean finished;
    private boolean estimates;

    /** A negative total is unknown. */
    ProgressBar(String label, long total, PrintStream out, boolean redraws, LongSupplier clockMs) {
        this.label = label;
        this.total = total;
        this.out = out;
        this.redraws = redraws;
        this.clockMs = clockMs;
        startMs = clockMs.getAsLong();
        show(false);
    }

    public static ProgressBar onStandardError(String label, long total) {
        return new ProgressBar(label, total, System.err, Terminals.ofStandardError() != null, Clock::nowMs);
    }

    /** Has it say how long the rest will take at the rate so far. */
    public ProgressBar withTimeLeft() {
        estimates = true;
        return this;
    }

    public void advance() {
        done++;
        if (clockMs.getAsLong() - shownMs >= (redraws ? REDRAW_MS : NEW_LINE_MS)) {
            show(false);
        }
    }

    public void finish() {
        if (!finished) {
            finished = true;
            show(true);
        }
    }

    private void show(boolean last) {
        shownMs = clockMs.getAsLong();
        int filled = total <= 0 ? WIDTH : (int) Math.min(WIDTH, WIDTH * done / total);
        String line = String.format(
                Locale.ROOT,
                "%s %s in %.1f s",
                label,
                total < 0 ? done : "[" + "#".repeat(filled) + "-".repeat(WIDTH - filled) + "] " + done + "/" + total,
                (shownMs - startMs) / 1000.0);
        if (estimates && done > 0 && !last) {
            long left = (shownMs - startMs) * (total - done) / done / 1000;
            line += String.format(Locale.ROOT, ", %d:%02d:%02d left", left / 3600, left / 60 % 60, left % 60);
        }
        out.print(redraws ? "\r" + line + ERASE_REST + (last ? "\n" : "") : line + "\n");
        out.flush();
    }
}
