package dev.troupe.internal.wire;

/** Immutable bytes in the object store. A rebuilt value may differ, so it gets a new blob. */
public record BlobId(JobId job, WorkerId writer, long number) {
    @Override
    public String toString() {
        return job + "-" + writer + "-b" + number;
    }
}
