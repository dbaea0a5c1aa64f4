package dev.troupe.internal.tune.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final PrintStream err = new PrintStream(printed, true, UTF_8);

    @Test
    void aPipeHearsOfEachTrialThatEndsInThisRunAndThenGetsASummary() {
        Row old = Samples.row("t1", State.COMPLETED, 5);
        AtomicReference<Overview> now = new AtomicReference<>(Samples.of(old, Samples.row("t2", State.RUNNING, 4)));

        try (Progress _ = Progress.start(now::get, err)) {
            now.set(Samples.of(
                    old, Samples.row("t2", State.STOPPED, 4, 0.000012345678), Samples.row("t3", State.FAILED)));
        }

        assertEquals("""
                demo: t2 stopped after 2 iterations: loss=1.2346e-5 (x=-1.5)
                demo: t3 failed after 0 iterations: it broke (x=-1.5)
                demo: 3/3 trials ended in 1.5s (1 completed, 1 stopped, 1 failed)
                Best: t1 with loss=5 after 1 iteration
                  x = -1.5
                1 trial failed; the first, t3: it broke
                """, printed.toString(UTF_8));
    }

    @Test
    void aProgramsFailureIsToldWithItsLastWords() {
        assertEquals(
                "python3 exited with code 1. Its standard error ends: KeyError: 'rate'",
                DisplayText.gist(
                        "python3 exited with code 1. Its standard error ends:\nTraceback:\n  train()\nKeyError: 'rate'\n"));
        assertEquals("java.io.IOException: full", DisplayText.gist("java.io.IOException: full\n\tat Train.run"));
    }

    @Test
    void aValueIsNotRoundedToAWholeNumberThatItHasNotReached() {
        assertEquals(
                List.of("0.999999", "99.9999", "-99.9999", "100", "0", "3", "0.12346", "123457"),
                Stream.of(0.999999, 99.9999, -99.9999, 100.0, 0.0, 3.0000000000000004, 0.123456, 123456.7)
                        .map(DisplayText::value)
                        .toList());
    }

    @Test
    void usersTextCannotControlTheTerminal() {
        Overview overview = Samples.saying(Samples.ESCAPES);
        PlainDisplay display = new PlainDisplay(Samples.of(), err);

        display.finish(overview);

        String all = printed.toString(UTF_8) + String.join("\n", TrialTable.of(overview, 200, 20));
        assertTrue(all.contains("a\\u001b[2J\\rb"), all);
        assertTrue(all.chars().noneMatch(c -> c != '\n' && Character.isISOControl(c)), all);
    }

    @Test
    void theTableFitsAnyTerminal() {
        for (Overview overview : List.of(Samples.search(40, 3), Samples.saying("数".repeat(50)), Samples.of())) {
            for (int columns = 1; columns < 100; columns += 7) {
                for (int height = 0; height < 16; height += 3) {
                    List<String> lines = TrialTable.of(overview, columns, height);
                    assertTrue(lines.size() <= height);
                    for (String line : lines) {
                        assertTrue(line.replace("数", "..").length() <= columns, line);
                    }
                }
            }
        }
    }

    @Test
    void theTableShowsTheBestTrialAndARunningOneEvenInTwoRows() {
        Overview overview = Samples.of(
                Samples.row("t1", State.COMPLETED, 2),
                Samples.row("t2", State.COMPLETED, 1),
                Samples.row("t3", State.FAILED, 0),
                Samples.row("t4", State.RUNNING));

        assertEquals(
                List.of(
                        "  trial  status     iter  loss  x",
                        "* t2     completed  1     1     -1.5",
                        "  t4     running    0     -     -1.5"),
                TrialTable.of(overview, 80, 4).subList(1, 4));
    }

    @Test
    void theTableIsNotDrawnBetweenTheBytesOfACharacter() {
        Screen screen = new Screen(err);
        screen.show(this, Samples.of(), new Screen.Size(80, 24));
        PrintStream shared = screen.sharing(err);

        for (byte each : "数".getBytes(UTF_8)) {
            shared.write(each);
            screen.tick();
        }

        String all = printed.toString(UTF_8);
        assertTrue(all.contains("数") && all.lastIndexOf("demo") > all.indexOf("数"), all);
    }
}
