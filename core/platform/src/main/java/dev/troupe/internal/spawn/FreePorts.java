package dev.troupe.internal.spawn;

import dev.troupe.internal.home.BackgroundNode;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

/** Finds ports for a node, which takes four in a row. */
public final class FreePorts {
    private static final int PER_NODE = 4;
    private static final int TRIES = 200;

    // Below the range from which systems give ports to outgoing connections, which could take one before the node does.
    private static final int LOWEST = 10_000;
    private static final int HIGHEST = 32_000;

    private FreePorts() {}

    /** Returns the first of four free ports. They are drawn at random, so that clusters seldom race for the same. */
    public static int findFree(Set<Integer> promised) throws IOException {
        return findFree(loopback(), promised);
    }

    /** Does the same on another address of this machine. */
    public static int findFree(InetAddress host, Set<Integer> promised) throws IOException {
        for (int i = 0; i < TRIES; i++) {
            int first = PER_NODE * ThreadLocalRandom.current().nextInt(LOWEST / PER_NODE, HIGHEST / PER_NODE);
            if (!promised.contains(first) && areFree(host, first)) {
                return first;
            }
        }
        throw new IOException(
                "found no four free ports in a row on " + host.getHostAddress() + " from " + LOWEST + " to " + HIGHEST);
    }

    private static InetAddress loopback() {
        return InetAddress.ofLiteral(BackgroundNode.HOST);
    }

    public static boolean areFree(int first) {
        return areFree(loopback(), first);
    }

    public static boolean areFree(InetAddress host, int first) {
        for (int port = first; port < first + PER_NODE; port++) {
            try (ServerSocket socket = new ServerSocket()) {
                socket.bind(new InetSocketAddress(host, port));
            } catch (IOException e) {
                return false;
            }
        }
        return true;
    }
}
