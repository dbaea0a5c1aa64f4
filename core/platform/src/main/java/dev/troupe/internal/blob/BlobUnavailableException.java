package dev.troupe.internal.blob;

/** The node could not take or give a blob: no source had it, it has been freed, or the link has closed. */
public final class BlobUnavailableException extends Exception {
    private static final long serialVersionUID = 1;

    public BlobUnavailableException(String message) {
        super(message);
    }
}
