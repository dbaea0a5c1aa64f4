package dev.troupe.internal.grpc;

import dev.troupe.TroupeException;
import dev.troupe.internal.spi.Excerpt;

/** A node's first port. An IPv6 host is held without its brackets. */
public record HostPort(String host, int port) {
    /** How far the HTTP port is from the first. */
    public static final int HTTP = 1;

    /** How far Artery's port is from the first. */
    public static final int ARTERY = 2;

    /** The highest first port that leaves room for the other three. */
    public static final int MAX_PORT = 65_532;

    public HostPort {
        if (host.startsWith("[") && host.endsWith("]")) {
            host = host.substring(1, host.length() - 1);
        }
    }

    /** Reads {@code HOST:PORT}, or throws {@link TroupeException}. */
    public static HostPort parse(String text) {
        int colon = text.lastIndexOf(':');
        String digits = text.substring(colon + 1).strip();
        int port = digits.matches("[0-9]{1,5}") ? Integer.parseInt(digits) : 0;
        String host = text.substring(0, Math.max(colon, 0)).strip();
        if (!host.matches("[\\w.-]+|\\[[0-9a-fA-F:.]+]") || port < 1 || port > MAX_PORT) {
            throw new TroupeException(
                    "'" + Excerpt.of(text) + "' is not the address of a node; write HOST:PORT, such as 127.0.0.1:7400");
        }
        return new HostPort(host, port);
    }

    public String uriHost() {
        return host.contains(":") ? "[" + host + "]" : host;
    }

    @Override
    public String toString() {
        return uriHost() + ":" + port;
    }
}
