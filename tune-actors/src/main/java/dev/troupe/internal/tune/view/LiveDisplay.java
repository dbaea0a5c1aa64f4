package dev.troupe.internal.tune.view;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps one experiment's table on the terminal, and leaves its last state there. */
final class LiveDisplay implements Progress.Display {
    private static final int UPDATES_PER_MEASUREMENT = 4;

    private final StandardError terminal;
    private Screen.@Nullable Size size;
    private long updates;

    LiveDisplay(StandardError terminal) {
        this.terminal = terminal;
    }

    @Override
    public void update(Overview overview) {
        if (updates++ % UPDATES_PER_MEASUREMENT == 0) {
            size = null;
        }
        terminal.screen().show(this, overview, size());
    }

    @Override
    public void tick() {
        terminal.screen().tick();
    }

    @Override
    public void finish(Overview overview) {
        List<String> lines = new ArrayList<>(TrialTable.of(overview, size().columns(), size().lines()));
        lines.addAll(StatusLines.summary(overview));
        terminal.screen().finish(this, lines);
    }

    @Override
    public void release() {
        terminal.screen().finish(this, List.of());
        StandardError.release(terminal);
    }

    private Screen.Size size() {
        if (size == null) {
            size = terminal.size();
        }
        return size;
    }
}
