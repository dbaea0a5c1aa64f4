package dev.troupe.internal.cli;

import static java.util.Objects.requireNonNull;

import dev.troupe.internal.wire.JobId;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The options that narrow a listing. One that could match nothing is a mistake, and must not look like an empty cluster. */
final class RowFilter {
    @Option(names = "--job", paramLabel = "ID", description = "List only this job's.")
    private @Nullable String job;

    @Option(names = "--state", paramLabel = "STATE", description = "List only those in this state.")
    private @Nullable String state;

    @Spec(Spec.Target.MIXEE)
    private @Nullable CommandSpec spec;

    /** Throws a usage error unless the job could be one, and the state is among the given. */
    void check(String... states) {
        if (job != null && JobId.parse(job).isEmpty()) {
            throw misuse("'" + job + "' is not the id of a job, which 'troupe list jobs' shows");
        }
        if (state != null && Stream.of(states).noneMatch(state::equalsIgnoreCase)) {
            throw misuse("'" + state + "' is not one of the states " + String.join(", ", states));
        }
    }

    private ParameterException misuse(String message) {
        return new ParameterException(requireNonNull(spec).commandLine(), message);
    }

    boolean allows(@Nullable String rowJob, String... rowStates) {
        return (job == null || job.equalsIgnoreCase(rowJob))
                && (state == null || Stream.of(rowStates).anyMatch(state::equalsIgnoreCase));
    }
}
