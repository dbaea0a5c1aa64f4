package dev.troupe.internal.wire;

/** A sharded, journaled record on the heads. */
public record RecordId(Kind kind, String key) implements Address {
    public enum Kind {
        JOB,
        ACTOR,
        GROUP
    }

    public static RecordId of(JobId job) {
        return new RecordId(Kind.JOB, job.toString());
    }

    public static RecordId ofActor(String name) {
        return new RecordId(Kind.ACTOR, name);
    }
}
