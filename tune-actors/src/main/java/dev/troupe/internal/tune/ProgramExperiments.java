package dev.troupe.internal.tune;

import dev.troupe.internal.program.ProgramTrainable;
import dev.troupe.tune.Experiment;
import java.util.Map;

/** Makes the experiments of {@code troupe tune}. */
public final class ProgramExperiments {
    private ProgramExperiments() {}

    /** Takes the digests of the program's files, by which a later run can tell what was edited. */
    public static Experiment of(ProgramTrainable program, Map<String, String> files) {
        ExperimentOptions options = new ExperimentOptions(program);
        options.files = files;
        return options;
    }
}
