package dev.troupe.internal.link;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;

/** How a driver finds the Unix socket of a node on its own machine: the node leaves a symbolic link in Troupe's home. */
public final class LocalSockets {
    private LocalSockets() {}

    /** Returns the link's place. The socket itself lies in a temporary folder, as its path must be short. */
    public static Path pointer(Path home, String host, int port) throws UnknownHostException {
        return home.resolve("sockets").resolve(InetAddress.getByName(host).getHostAddress() + "-" + port);
    }
}
