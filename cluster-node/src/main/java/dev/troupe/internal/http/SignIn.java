package dev.troupe.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.grpc.HostPort;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.function.Supplier;

/**
 * Lets a browser in without showing it the token. A link and a session are each an expiry that is signed with the
 * cluster's credentials, so any node can check them and none stores them.
 */
public final class SignIn {
    static final String PARAMETER = "sign-in";
    static final Duration LINK_LASTS = Duration.ofMinutes(5);
    static final Duration SESSION_LASTS = Duration.ofHours(24);

    private final Credentials credentials;
    private final Supplier<Instant> clock;

    public SignIn(Credentials credentials, Supplier<Instant> clock) {
        this.credentials = credentials;
        this.clock = clock;
    }

    /** Returns whether a browser must use HTTPS to reach this host. A name could mean another machine to it. */
    public static boolean needsTls(String host) {
        return !host.matches("localhost|127(\\.[0-9]+){3}|::1|(0:){7}1");
    }

    public String link(HostPort http) {
        return (needsTls(http.host()) ? "https://" : "http://") + http + "/?" + PARAMETER + "="
                + pass("link", clock.get().plus(LINK_LASTS).getEpochSecond());
    }

    String session() {
        return pass("session", clock.get().plus(SESSION_LASTS).getEpochSecond());
    }

    boolean isLink(String text) {
        return holds("link", text);
    }

    boolean isSession(String text) {
        return holds("session", text);
    }

    private String pass(String purpose, long expiry) {
        return expiry + "."
                + HexFormat.of().formatHex(credentials.sign(("dashboard " + purpose + " " + expiry).getBytes(UTF_8)));
    }

    private boolean holds(String purpose, String text) {
        if (!text.matches("[0-9]{1,12}\\.[0-9a-f]+")) {
            return false;
        }
        long expiry = Long.parseLong(text.substring(0, text.indexOf('.')));
        return MessageDigest.isEqual(pass(purpose, expiry).getBytes(UTF_8), text.getBytes(UTF_8))
                && clock.get().getEpochSecond() <= expiry;
    }
}
