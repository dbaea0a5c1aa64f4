package dev.troupe.internal.autoscaler.ssh;

import java.net.InetAddress;
import java.util.Optional;

/** The two ends of an SSH connection, as the host sees them. */
public record SshEndpoints(InetAddress caller, InetAddress host) {
    /** Reads {@code SSH_CONNECTION}, which has the address and port of each. */
    static Optional<SshEndpoints> parse(String connection) {
        String[] words = connection.strip().split(" ", -1);
        try {
            return words.length == 4
                    ? Optional.of(new SshEndpoints(InetAddress.ofLiteral(words[0]), InetAddress.ofLiteral(words[2])))
                    : Optional.empty();
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /** Returns whether the host is known to be another machine. One at the end of a tunnel is not. */
    public boolean leavesTheMachine() {
        return !caller.isLoopbackAddress() && !caller.equals(host);
    }
}
