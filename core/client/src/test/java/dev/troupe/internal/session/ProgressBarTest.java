package dev.troupe.internal.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
    private final ByteArrayOutputStream shown = new ByteArrayOutputStream();
    private long nowMs;

    private String count(long total, boolean terminal, int steps, long stepMs) {
        ProgressBar bar = new ProgressBar("fit", total, new PrintStream(shown, true, UTF_8), terminal, () -> nowMs);
        for (int i = 0; i < steps; i++) {
            nowMs += stepMs;
            bar.advance();
        }
        bar.finish();
        bar.finish();
        return shown.toString(UTF_8);
    }

    @Test
    void aLogGetsALineNowAndThenAndTheLastOnce() {
        assertEquals("""
                fit [------------------------] 0/4 in 0.0 s
                fit [##################------] 3/4 in 6.0 s
                fit [########################] 4/4 in 8.0 s
                """, count(4, false, 4, 2000));
    }

    @Test
    void aTerminalGetsOneLineAndAnUnknownTotalNoBar() {
        assertEquals("\rfit 0 in 0.0 s\033[K\rfit 2 in 0.1 s\033[K\rfit 3 in 0.2 s\033[K\n", count(-1, true, 3, 60));
    }
}
