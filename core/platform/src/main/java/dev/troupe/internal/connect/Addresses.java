package dev.troupe.internal.connect;

import dev.troupe.ClusterUnavailableException;
import dev.troupe.internal.home.BackgroundNode;
import dev.troupe.internal.home.RentedHead;
import dev.troupe.internal.spi.Excerpt;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Where a cluster is, as users write it. */
public final class Addresses {
    public static final String LOCAL = "local";
    public static final int DEFAULT_PORT = 7400;

    private Addresses() {}

    public record HostPort(String host, int port) {
        @Override
        public String toString() {
            return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
        }
    }

    /**
     * Returns the cluster that is {@link #named}, or else the one that {@code troupe up} recorded.
     *
     * @throws ClusterUnavailableException if that one's head has gone, rather than run the work somewhere else
     */
    public static Optional<String> configured() {
        return named().or(Addresses::recorded);
    }

    private static Optional<String> recorded() {
        Path folder = BackgroundNode.upFolder();
        Optional<BackgroundNode> head;
        try {
            Optional<RentedHead> rented = Files.isDirectory(folder) ? RentedHead.read(folder) : Optional.empty();
            if (rented.isPresent() && !rented.get().isReady()) {
                throw new ClusterUnavailableException("'troupe up' has not finished starting its head in the cloud;"
                        + " run it again to wait for that, or 'troupe down' to remove the cluster");
            } else if (rented.isPresent()) {
                return rented.map(RentedHead::address);
            }
            head = Files.isDirectory(folder) ? BackgroundNode.read(folder) : Optional.empty();
        } catch (IOException e) {
            throw new ClusterUnavailableException("cannot read which cluster is up: " + e, e);
        }
        if (head.isPresent() && !head.get().process().isAlive()) {
            throw new ClusterUnavailableException(
                    "the head that 'troupe up' started at " + head.get().address()
                            + " is gone (its log is " + BackgroundNode.logIn(folder)
                            + "); run 'troupe up' to start it again, or 'troupe down' to stop its nodes and jobs;"
                            + " both keep the jobs' results");
        }
        return head.map(BackgroundNode::address);
    }

    /** Returns the cluster that the command line or the environment names. */
    public static Optional<String> named() {
        return Stream.of(System.getProperty("troupe.cluster"), System.getenv("TROUPE_CLUSTER"))
                .filter(value -> value != null && !value.isBlank())
                .findFirst();
    }

    /** Reads {@code HOST:PORT,HOST:PORT}. A host alone has the default port. */
    public static List<HostPort> parse(String addresses) {
        List<HostPort> parsed = Stream.of(addresses.split(",", -1))
                .map(String::strip)
                .filter(each -> !each.isEmpty())
                .map(Addresses::parseOne)
                .toList();
        if (parsed.isEmpty()) {
            throw new IllegalArgumentException("no cluster address was given; write HOST:PORT");
        }
        return parsed;
    }

    private static HostPort parseOne(String address) {
        int colon = address.lastIndexOf(':');
        boolean hasPort = colon > address.lastIndexOf(']');
        String host = hasPort ? address.substring(0, colon) : address;
        String port = hasPort ? address.substring(colon + 1) : String.valueOf(DEFAULT_PORT);
        if (!host.matches("[\\w.-]+|\\[[\\w:.%]+]") || !port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
            throw new IllegalArgumentException(
                    "'" + Excerpt.of(address) + "' is not a cluster address; write HOST:PORT");
        }
        return new HostPort(host.replaceAll("[\\[\\]]", ""), Integer.parseInt(port));
    }
}
