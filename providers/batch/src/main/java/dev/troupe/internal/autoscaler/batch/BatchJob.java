package dev.troupe.internal.autoscaler.batch;

/**
 * A job in a batch system's listing.
 *
 * @param state in the system's own words, with its reason if it gives one
 * @param cluster empty unless the user has chosen among several
 */
record BatchJob(String id, String name, Phase phase, String state, String cluster) {
    enum Phase {
        QUEUED,
        STARTED,
        /** It will not run, but stays until it is cancelled. */
        STUCK,
        ENDED
    }

    boolean hasEnded() {
        return phase == Phase.ENDED;
    }

    /** Later jobs have higher numbers. */
    long number() {
        return Long.parseLong(id.replaceFirst("\\D.*", ""));
    }
}
