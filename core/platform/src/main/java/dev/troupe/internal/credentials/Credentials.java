package dev.troupe.internal.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.TroupeException;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What all the nodes and users of a cluster share: a certificate from the cluster's own authority, its key, and a token.
 * Reading them loads nothing of TLS, so a process that uses only the token does not pay for that.
 *
 * <p>Those from a file look at it at each use, and follow the {@link Keyring steps of a replacement}. They ignore any other
 * change, so importing another cluster's credentials does not cut off what is running.
 */
public final class Credentials {
    public static final int TOKEN_BYTES = 32;

    private final String origin;
    private final @Nullable Path file;

    private Keyring keyring;
    private String lastRead = "";
    private @Nullable TlsContext context;

    Credentials(Keyring keyring, String origin, @Nullable Path file) {
        this.keyring = keyring;
        this.origin = origin;
        this.file = file;
    }

    /**
     * Reads what {@link #export} gave.
     *
     * @param origin where the text is from, for messages
     * @throws TroupeException if it is something else; the message quotes none of it
     */
    public static Credentials parse(String text, String origin) {
        return new Credentials(Keyring.parse(text, origin), origin, null);
    }

    static boolean hasToken(String text) {
        return text.contains("TROUPE TOKEN")
                && Pem.read(text, "TROUPE TOKEN").stream().anyMatch(block -> block.length == TOKEN_BYTES);
    }

    private synchronized Keyring now() {
        if (file != null) {
            try {
                String text = CredentialsFile.textOf(file);
                if (!text.equals(lastRead)) {
                    lastRead = text;
                    Keyring found = Keyring.parse(text, origin);
                    if (found.isAfter(keyring)) {
                        TlsContext checked = new TlsContext(found);
                        checked.check();
                        keyring = found;
                        context = checked;
                    }
                }
            } catch (IOException | GeneralSecurityException | TroupeException _) {
                // A file that is gone or damaged changes nothing.
            }
        }
        return keyring;
    }

    /** Returns the text of a credentials file, which is a secret. Tools such as curl read it as PEM. */
    public String export() {
        return now().export();
    }

    /** Returns secret text from which a process on this machine can {@link #takeOver} these, and follow the same file. */
    public String handOver() {
        return (file == null ? "" : file.toString()) + '\0' + export();
    }

    public static Credentials takeOver(String text, String origin) {
        int end = text.indexOf('\0');
        return new Credentials(
                Keyring.parse(text.substring(end + 1), origin),
                origin,
                end <= 0 ? null : Path.of(text.substring(0, end)));
    }

    public byte[] token() {
        return now().shown().token.clone();
    }

    public String bearerToken() {
        return now().shown().bearerToken();
    }

    /** Returns the token that the cluster began with. It lets nobody in once it is replaced, but stays a secret to derive names from. */
    public String firstToken() {
        Keyring now = now();
        return now.replaced().isEmpty()
                ? now.shown().bearerToken()
                : now.replaced().getFirst();
    }

    public boolean isToken(byte[] bytes) {
        return accepts(bytes, keys -> keys.token);
    }

    public boolean isBearerToken(String text) {
        return accepts(text.getBytes(UTF_8), keys -> keys.bearerToken().getBytes(UTF_8));
    }

    /** Returns a token with which HTTP only reads. Neither the other token nor the key can be derived from it. */
    public String readOnlyToken() {
        return now().shown().readOnlyToken();
    }

    public boolean isReadOnlyToken(String text) {
        return accepts(text.getBytes(UTF_8), keys -> keys.readOnlyToken().getBytes(UTF_8));
    }

    /** Returns 32 bytes that only a holder of the key can compute from the message. The token is not enough. */
    public byte[] sign(byte[] message) {
        return now().shown().sign(message);
    }

    public boolean isSignature(byte[] signature, byte[] message) {
        return accepts(signature, keys -> keys.sign(message));
    }

    /** Takes the same time however much of what is given is right. */
    private boolean accepts(byte[] given, Function<KeySet, byte[]> expected) {
        return now().trusted().stream().anyMatch(keys -> MessageDigest.isEqual(expected.apply(keys), given));
    }

    /** Returns the authority's certificate as PEM, and during a replacement both. It is no secret. */
    public String authority() {
        return now().trusted().stream()
                .map(keys -> Pem.write("CERTIFICATE", keys.authority))
                .collect(Collectors.joining());
    }

    /** Returns the SHA-256 fingerprint of the nodes' certificate, which a browser shows. */
    public String fingerprint() {
        return HexFormat.of().formatHex(Sha256.start().digest(now().shown().certificate));
    }

    /** Returns whether old and new keys are both accepted. */
    public boolean areBeingReplaced() {
        return now().accepted() != null;
    }

    /** Returns the next of a replacement's three steps, and the first if none is under way. */
    public Credentials nextStep() {
        return new Credentials(now().next(Authority::issue), origin, null);
    }

    /** Returns whether steps of replacements lead from the others to these. */
    public boolean areAfter(Credentials others) {
        return now().isAfter(others.now());
    }

    /** Throws a {@link TroupeException} if the certificates or the key are damaged. */
    public Tls tls() {
        var _ = context();
        return new Tls(this::context);
    }

    private synchronized TlsContext context() {
        Keyring now = now();
        if (context == null) {
            try {
                context = new TlsContext(now);
            } catch (GeneralSecurityException | IOException e) {
                throw new TroupeException(
                        "the credentials in " + origin + " are damaged (" + e.getMessage()
                                + "); replace them with 'troupe credentials import'",
                        e);
            }
        }
        return context;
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
