package dev.troupe.internal.connect;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import java.nio.file.Path;

/** Who connects to a node: the home in which it finds local nodes' sockets, and the credentials that it shows. */
public record ClientIdentity(Path home, Credentials credentials) {
    public static ClientIdentity at(Path home) {
        return new ClientIdentity(home, CredentialsFile.of(home));
    }
}
