package dev.troupe.internal.tune;

import dev.troupe.internal.program.ProgramTrainable;
import dev.troupe.internal.tune.store.ExperimentDirectory;
import dev.troupe.internal.tune.store.Recipe;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Decides whether a run's trials may be ranked with those that have reported in its directory. */
final class Resumption {
    private Resumption() {}

    /**
     * Returns what the user should be told.
     *
     * @throws IllegalArgumentException if they may not
     */
    static List<String> check(ExperimentOptions options, Recipe recipe, ExperimentDirectory directory) {
        boolean program = options.function instanceof ProgramTrainable;
        String trials = "the trials in " + directory.root();
        Recipe stored = directory.journal().recipe().orElse(null);
        if (stored == null) {
            return List.of(trials + " are of an earlier release, which did not record what they ran"
                    + (program ? ", and gave them a listed 3.10 as 3.1" : ""));
        }
        Optional<String> conflict = recipe.conflictWith(stored).map(how -> trials + " " + how);
        if (conflict.isPresent() && !options.allowChanges) {
            throw new IllegalArgumentException(conflict.get() + "; choose another directory, or "
                    + (program ? "give --allow-changes" : "call allowChanges()")
                    + " to rank old and new trials together");
        }
        List<String> changes = new ArrayList<>(conflict.stream().toList());
        recipe.editsSince(stored)
                .ifPresent(names -> changes.add((program ? "the working directory's code" : "the function")
                        + " has changed since " + trials + " ran (" + names + ")"));
        if (recipe.iterations() != stored.iterations()) {
            changes.add(trials + " had another limit of iterations");
        }
        changes.replaceAll(change -> change + "; old and new trials are ranked together");
        return changes;
    }
}
