package dev.troupe.internal.credentials;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;

/** The digest by which Troupe names content. */
public final class Sha256 {
    private Sha256() {}

    public static MessageDigest start() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("every JDK has SHA-256", e);
        }
    }

    public static byte[] of(Path file) throws IOException {
        MessageDigest digest = start();
        Files.copy(file, new DigestOutputStream(OutputStream.nullOutputStream(), digest));
        return digest.digest();
    }
}
