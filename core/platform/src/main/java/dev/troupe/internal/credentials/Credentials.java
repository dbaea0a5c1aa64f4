package dev.troupe.internal.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TroupeException;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * What all the nodes and users of a cluster share: a certificate from the cluster's own authority, its key, and a token.
 * Reading them loads nothing of TLS, so a process that uses only the token does not pay for that.
 */
public final class Credentials {
    public static final int TOKEN_BYTES = 32;

    private static final int FORMAT = 1;
    private static final Pattern HEADING =
            Pattern.compile("^# Troupe credentials, format (\\d{1,9})\\b", Pattern.MULTILINE);

    private final byte[] certificate;
    private final byte[] authority;
    private final byte[] key;
    private final byte[] token;
    private final String origin;
    private @Nullable Tls tls;

    Credentials(byte[] certificate, byte[] authority, byte[] key, byte[] token, String origin) {
        this.certificate = certificate;
        this.authority = authority;
        this.key = key;
        this.token = token;
        this.origin = origin;
    }

    /**
     * Reads what {@link #export} gave.
     *
     * @param origin where the text is from, for messages
     * @throws TroupeException if it is something else; the message quotes none of it
     */
    public static Credentials parse(String text, String origin) {
        Matcher heading = HEADING.matcher(text);
        if (heading.find() && Integer.parseInt(heading.group(1)) > FORMAT) {
            throw new TroupeException(
                    origin + " has credentials of format " + heading.group(1) + ", from a newer release of Troupe");
        }
        List<byte[]> certificates = Pem.read(text, "CERTIFICATE");
        List<byte[]> keys = Pem.read(text, "PRIVATE KEY");
        List<byte[]> tokens = Pem.read(text, "TROUPE TOKEN");
        if (certificates.size() != 2
                || keys.size() != 1
                || tokens.size() != 1
                || tokens.getFirst().length != TOKEN_BYTES) {
            throw new TroupeException(origin + " does not hold Troupe's credentials, or not all of them; "
                    + "'troupe credentials export' on a machine of the cluster gives them");
        }
        return new Credentials(
                certificates.getFirst(), certificates.getLast(), keys.getFirst(), tokens.getFirst(), origin);
    }

    static boolean hasToken(String text) {
        return text.contains("TROUPE TOKEN")
                && Pem.read(text, "TROUPE TOKEN").stream().anyMatch(block -> block.length == TOKEN_BYTES);
    }

    /** Returns the text of a credentials file, which is a secret. Tools such as curl read it as PEM. */
    public String export() {
        return "# Troupe credentials, format " + FORMAT + ". Whoever has them can run code on the cluster.\n"
                + Pem.write("CERTIFICATE", certificate)
                + Pem.write("CERTIFICATE", authority)
                + Pem.write("PRIVATE KEY", key)
                + Pem.write("TROUPE TOKEN", token);
    }

    public byte[] token() {
        return token.clone();
    }

    public String bearerToken() {
        return HexFormat.of().formatHex(token);
    }

    /** Takes the same time however much of the text is right. */
    public boolean isBearerToken(String text) {
        return MessageDigest.isEqual(bearerToken().getBytes(UTF_8), text.getBytes(UTF_8));
    }

    /** Returns a token with which HTTP only reads. Neither the other token nor the key can be derived from it. */
    public String readOnlyToken() {
        return HexFormat.of().formatHex(sign("read-only token".getBytes(UTF_8)));
    }

    /** Takes the same time however much of the text is right. */
    public boolean isReadOnlyToken(String text) {
        return MessageDigest.isEqual(readOnlyToken().getBytes(UTF_8), text.getBytes(UTF_8));
    }

    /** Returns the authority's certificate as PEM. It is no secret. */
    public String authority() {
        return Pem.write("CERTIFICATE", authority);
    }

    /** Returns the SHA-256 fingerprint of the nodes' certificate, which a browser shows. */
    public String fingerprint() {
        return HexFormat.of().formatHex(Sha256.start().digest(certificate));
    }

    /** Returns 32 bytes that only a holder of the key can compute from the message. The token is not enough. */
    public byte[] sign(byte[] message) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            return mac.doFinal(message);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK lacks HMAC-SHA256", e);
        }
    }

    /** Throws a {@link TroupeException} if the certificates or the key are damaged. */
    public synchronized Tls tls() {
        if (tls == null) {
            try {
                tls = new Tls(certificate, authority, key);
            } catch (GeneralSecurityException | IOException e) {
                throw new TroupeException(
                        "the credentials in " + origin + " are damaged (" + e.getMessage()
                                + "); replace them with 'troupe credentials import'",
                        e);
            }
        }
        return tls;
    }

    /** Says that a peer has other credentials than these, and what to copy where. */
    public String refusedBy(String peer) {
        return peer + " does not accept these credentials. They are from " + origin
                + ", and its cluster has others. On a machine of that cluster, run "
                + "'troupe credentials export FILE'; bring FILE here, and run 'troupe credentials import FILE'";
    }

    @Override
    public String toString() {
        return "the credentials in " + origin;
    }
}
