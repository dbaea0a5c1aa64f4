package dev.troupe.internal.tune.view;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.troupe.internal.tune.view.Overview.Row;
import dev.troupe.internal.tune.view.Overview.State;
import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class OverviewTest {
    @ParameterizedTest
    @EnumSource(value = State.class, mode = EnumSource.Mode.EXCLUDE, names = "COMPLETED")
    void everyViewPutsACompletedTrialBeforeOneThatLooksBetterSoFar(State state) throws IOException {
        Overview overview = Samples.of(Samples.row("b", state, 0.55), Samples.row("a", State.COMPLETED, 0.5, 0.6));

        assertEquals("a", overview.best().orElseThrow().id());
        assertEquals("a", ExperimentSummary.of(1, overview, false).best());
        assertTrue(TrialTable.of(overview, 100, 10).get(2).startsWith("* a"));
        String report = ReportData.of(overview);
        assertTrue(report.contains("\"trials\":[[2,\"a\"") && report.contains("\"steps\":[[2,0.6]]"), report);
    }

    @Test
    void aStoppedTrialIsBestOnlyWhileNoneHasCompleted() {
        Row stopped = Samples.row("b", State.STOPPED, 0.55);

        assertEquals(
                Optional.of(stopped),
                Samples.of(stopped, Samples.row("a", State.FAILED, 0.1)).best());
        assertEquals(
                Optional.empty(),
                Samples.of(stopped, Samples.row("a", State.COMPLETED, Double.NaN))
                        .best());
    }
}
