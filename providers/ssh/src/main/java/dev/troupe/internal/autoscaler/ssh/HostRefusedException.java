package dev.troupe.internal.autoscaler.ssh;

import java.io.IOException;

/** A host's own "no". After any other failure of a call, it is unknown what the host has done. */
final class HostRefusedException extends IOException {
    private static final long serialVersionUID = 1;

    HostRefusedException(String reason) {
        super(reason);
    }
}
