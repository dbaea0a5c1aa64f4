package dev.troupe.internal.wire;

/** A trial in one run of an experiment. The experiment's number is unique within its job. */
public record TrialId(JobId job, long experiment, String name) {
    public RecordId record() {
        return new RecordId(RecordId.Kind.TRIAL, toString());
    }

    @Override
    public String toString() {
        return job + "-" + experiment + "-" + name;
    }
}
