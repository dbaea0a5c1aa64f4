package dev.troupe.internal.autoscaler.ssh;

import dev.troupe.internal.spi.Excerpt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A host as {@code ssh} is told of it. Its names have nothing that a shell reads, as {@code ssh} puts them unquoted into
 * a user's {@code ProxyCommand}. What is null is left to the user's configuration.
 */
public record SshTarget(
        @Nullable String user, String host, @Nullable Integer port) {
    private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):([^:\\]]*)");

    public SshTarget {
        if (user != null) {
            checkUser(user);
        }
        if (!host.matches("[\\p{L}\\p{N}_.:%-]+")) {
            throw new IllegalArgumentException("'" + Excerpt.of(host) + "' is not the name of a host");
        }
    }

    static void checkUser(String user) {
        if (!user.matches("[\\p{L}\\p{N}_][\\p{L}\\p{N}_.@+\\\\-]*")) {
            throw new IllegalArgumentException("'" + Excerpt.of(user) + "' is not the name of a user");
        }
    }

    /** Reads {@code [USER@]HOST[:PORT]}. An IPv6 address needs brackets before a port. */
    static SshTarget parse(String text) {
        int at = text.lastIndexOf('@');
        String user = at < 0 ? null : text.substring(0, at);
        String rest = text.substring(at + 1);
        Matcher withPort = WITH_PORT.matcher(rest);
        return withPort.matches() ? of(user, withPort.group(1), withPort.group(2)) : of(user, rest, null);
    }

    /** Reads the parts, as a hostfile has them. */
    public static SshTarget of(@Nullable String user, String host, @Nullable String port) {
        if (port != null && (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65_535)) {
            throw new IllegalArgumentException(
                    "the port of " + host + " is '" + Excerpt.of(port) + "', and not from 1 to 65535");
        }
        return new SshTarget(user, host.replaceFirst("^\\[(.*)]$", "$1"), port == null ? null : Integer.valueOf(port));
    }

    /** Returns what {@link #parse} reads. */
    @Override
    public String toString() {
        return (user == null ? "" : user + "@")
                + (host.contains(":") ? "[" + host + "]" : host)
                + (port == null ? "" : ":" + port);
    }
}
