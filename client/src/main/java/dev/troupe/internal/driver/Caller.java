package dev.troupe.internal.driver;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.credentials.CredentialsFile;
import java.nio.file.Path;

/** Who connects to a node: the home in which it finds local nodes' sockets, and the credentials that it shows. */
public record Caller(Path home, Credentials credentials) {
    public static Caller at(Path home) {
        return new Caller(home, CredentialsFile.of(home));
    }
}
