package dev.troupe.internal.tune.store;

import dev.troupe.internal.tune.core.ExperimentSettings;
import dev.troupe.internal.tune.core.ExperimentState;
import dev.troupe.internal.tune.core.Fact;
import dev.troupe.internal.tune.search.Goal;
import dev.troupe.internal.tune.search.Spaces;
import dev.troupe.tune.Space;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;

/** Reads the trials of the experiment from which a new one starts. It may still be running, and is not changed. */
public final class EarlierExperiment {
    private EarlierExperiment() {}

    /** Returns the only file of an experiment's directory that is needed for this. */
    public static Path journalIn(Path directory) {
        return directory.resolve(ExperimentJournal.NAME);
    }

    /**
     * Returns the trials that fit the new experiment, the best first.
     *
     * @throws IllegalArgumentException if there are none
     */
    public static List<Fact> read(Path directory, ExperimentSettings settings) {
        String refusal = "cannot start from " + directory + ": ";
        if (!Files.isRegularFile(journalIn(directory))) {
            throw new IllegalArgumentException(refusal + "it holds no experiment");
        }
        Space space = settings.space();
        ExperimentState state = new ExperimentState(settings.forReading());
        try (ExperimentJournal journal = ExperimentJournal.ofAnother(journalIn(directory), new Header(space, "", 0))) {
            journal.replayInto(state);
        } catch (IOException e) {
            throw new UncheckedIOException(refusal + e, e);
        }
        List<Fact.Learnt> all = state.lessons();
        if (all.isEmpty()) {
            throw new IllegalArgumentException(refusal + "none of its trials has ended with a number for "
                    + settings.goal().objectives().stream()
                            .map(Goal.Objective::metric)
                            .collect(Collectors.joining(" and ")));
        }
        List<Fact> fitting = all.stream()
                .filter(each -> Spaces.misfit(space, each.params()).isEmpty())
                .<Fact>map(each ->
                        new Fact.Learnt(Spaces.complete(space, each.params(), 0), each.metrics(), each.iterations()))
                .toList();
        if (fitting.isEmpty()) {
            throw new IllegalArgumentException(refusal + "none of its trials fits this space; in its best, "
                    + Spaces.misfit(space, all.getFirst().params()).orElseThrow());
        }
        return fitting;
    }
}
