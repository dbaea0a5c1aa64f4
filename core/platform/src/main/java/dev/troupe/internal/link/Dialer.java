package dev.troupe.internal.link;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.credentials.Credentials;
import java.io.IOException;
import java.time.Duration;
import java.util.ServiceLoader;

/** Opens links to nodes on other machines. The module that has gRPC provides it through {@link ServiceLoader}. */
public interface Dialer {
    /**
     * Opens a link, whose threads and descriptors all end soon after it closes.
     *
     * @throws IOException if no node answers there in time
     * @throws ClusterUnavailableException if a node answers and refuses, so that trying again is of no use
     */
    Link dial(String host, int port, Credentials credentials, Duration timeout) throws IOException;
}
