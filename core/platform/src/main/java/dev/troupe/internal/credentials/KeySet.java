package dev.troupe.internal.credentials;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/** What one authority has issued: a certificate, its key, and the tokens. */
final class KeySet {
    private static final String READ_ONLY = "TROUPE READ ONLY TOKEN";

    final byte[] certificate;
    final byte[] authority;
    final byte[] key;
    final byte[] token;

    /** Helm has no HMAC to derive it with, and so states it. */
    final byte @Nullable [] statedReadOnly;

    KeySet(byte[] certificate, byte[] authority, byte[] key, byte[] token, byte @Nullable [] statedReadOnly) {
        this.certificate = certificate;
        this.authority = authority;
        this.key = key;
        this.token = token;
        this.statedReadOnly = statedReadOnly;
    }

    /** Returns nothing unless all of one is there. Helm writes its key as SEC 1. */
    static Optional<KeySet> parse(String text) {
        List<byte[]> certificates = Pem.read(text, "CERTIFICATE");
        List<byte[]> keys = new ArrayList<>(Pem.read(text, "PRIVATE KEY"));
        Pem.read(text, "EC PRIVATE KEY").forEach(key -> keys.add(Pem.pkcs8OfP256(key)));
        List<byte[]> tokens = Pem.read(text, "TROUPE TOKEN");
        List<byte[]> readOnly = Pem.read(text, READ_ONLY);
        if (certificates.size() != 2
                || keys.size() != 1
                || !isOneToken(tokens)
                || (text.contains(READ_ONLY) && !isOneToken(readOnly))) {
            return Optional.empty();
        }
        return Optional.of(new KeySet(
                certificates.getFirst(),
                certificates.getLast(),
                keys.getFirst(),
                tokens.getFirst(),
                readOnly.isEmpty() ? null : readOnly.getFirst()));
    }

    private static boolean isOneToken(List<byte[]> blocks) {
        return blocks.size() == 1 && blocks.getFirst().length == Credentials.TOKEN_BYTES;
    }

    String export() {
        return Pem.write("CERTIFICATE", certificate)
                + Pem.write("CERTIFICATE", authority)
                + Pem.write("PRIVATE KEY", key)
                + Pem.write("TROUPE TOKEN", token)
                + (statedReadOnly == null ? "" : Pem.write(READ_ONLY, statedReadOnly));
    }

    String bearerToken() {
        return HexFormat.of().formatHex(token);
    }

    String readOnlyToken() {
        return HexFormat.of()
                .formatHex(statedReadOnly == null ? sign("read-only token".getBytes(UTF_8)) : statedReadOnly);
    }

    byte[] sign(byte[] message) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            return mac.doFinal(message);
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("this JDK lacks HMAC-SHA256", e);
        }
    }
}
