package dev.troupe.internal.wire;

import org.jspecify.annotations.Nullable;

public record RecordId(Kind kind, String key) implements Address {
    public enum Kind {
        JOB,
        ACTOR,
        GROUP,
        TRIAL,
        AUTOSCALER,
        DURABLE,
        ENTITIES
    }

    /** No name that a user gives has a control character. */
    private static final String HOST = "\t";

    /** The one record of its kind. */
    public static final RecordId AUTOSCALER = new RecordId(Kind.AUTOSCALER, "autoscaler");

    public static RecordId of(JobId job) {
        return new RecordId(Kind.JOB, job.toString());
    }

    public static RecordId ofDurable(JobId key) {
        return new RecordId(Kind.DURABLE, key.toString());
    }

    public static RecordId ofEntities(String kind) {
        return new RecordId(Kind.ENTITIES, kind);
    }

    /** Returns the name that all the hosts of a kind of entities have as actors, by which they report to its record. */
    public static String nameOfHost(String kind) {
        return HOST + kind;
    }

    /** Returns the kind of entities that the actor of this name hosts, or null if it is no host. */
    public static @Nullable String kindHostedBy(@Nullable String name) {
        return name != null && name.startsWith(HOST) ? name.substring(HOST.length()) : null;
    }

    public static RecordId ofActor(String name) {
        String kind = kindHostedBy(name);
        return kind == null ? new RecordId(Kind.ACTOR, name) : ofEntities(kind);
    }
}
