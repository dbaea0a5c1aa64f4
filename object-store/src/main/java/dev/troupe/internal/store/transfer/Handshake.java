package dev.troupe.internal.store.transfer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.troupe.internal.credentials.Credentials;
import dev.troupe.internal.link.Shortcuts;
import dev.troupe.internal.wire.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.HexFormat;

/**
 * Opens a connection: both ends show that they hold the cluster's key. If either finds that the other is not on loopback,
 * they do so by mutual TLS, and all that follows is encrypted. Otherwise each signs both ends' random numbers and addresses,
 * so that a signature is of no use on another connection, and the bytes then travel without being copied.
 */
final class Handshake {
    static final int NONCE_BYTES = 16;
    static final int SIGNATURE_BYTES = 32;
    static final int HELLO_BYTES = 2 * Integer.BYTES + 1 + NONCE_BYTES;

    private static final int MAGIC = 0x54724f62;
    private static final SecureRandom RANDOM = new SecureRandom();

    private Handshake() {}

    static void asAsker(TimedConnection connection, Credentials credentials, boolean encrypt) throws IOException {
        byte[] ours = nonce();
        connection.write(ByteBuffer.allocate(HELLO_BYTES)
                .putInt(MAGIC)
                .putInt(Wire.VERSION)
                .put((byte) (encrypt ? 1 : 0))
                .put(ours)
                .flip());
        ByteBuffer answer = connection.read(1 + Long.BYTES);
        byte kind = answer.get();
        if (kind == TransferProtocol.OTHER_VERSION) {
            throw new ProtocolException(Wire.versionMismatch("it", (int) answer.getLong()));
        } else if (kind != TransferProtocol.GREETED) {
            throw TransferProtocol.foreign();
        } else if (encrypt || answer.getLong() != 0) {
            connection.encrypt(credentials
                    .tls()
                    .client(
                            connection.remote().getHostString(),
                            connection.remote().getPort()));
        } else {
            String terms = terms(
                    connection.local(),
                    ours,
                    connection.remote(),
                    connection.read(NONCE_BYTES).array());
            check(connection, credentials, "holder", terms);
            connection.write(ByteBuffer.wrap(signature(credentials, "asker", terms)));
        }
    }

    /** Returns false, with nothing more read, if the connection is one of the {@link Shortcuts}. */
    static boolean asHolder(TimedConnection connection, Credentials credentials, boolean encrypt) throws IOException {
        ByteBuffer hello = connection.read(2 * Integer.BYTES);
        int magic = hello.getInt();
        if (magic != MAGIC && magic != Shortcuts.MAGIC) {
            throw TransferProtocol.foreign();
        }
        int version = hello.getInt();
        if (version != Wire.VERSION) {
            TransferProtocol.writeAnswer(connection, TransferProtocol.OTHER_VERSION, Wire.VERSION);
            connection.awaitEnd();
            throw new ProtocolException(Wire.versionMismatch("it", version));
        }
        if (magic == Shortcuts.MAGIC) {
            return false;
        }
        boolean wanted = connection.read(1).get() != 0;
        byte[] theirs = connection.read(NONCE_BYTES).array();
        if (encrypt || wanted) {
            TransferProtocol.writeAnswer(connection, TransferProtocol.GREETED, 1);
            connection.encrypt(credentials.tls().server());
        } else {
            byte[] ours = nonce();
            String terms = terms(connection.remote(), theirs, connection.local(), ours);
            connection.write(ByteBuffer.allocate(1 + Long.BYTES + NONCE_BYTES + SIGNATURE_BYTES)
                    .put(TransferProtocol.GREETED)
                    .putLong(0)
                    .put(ours)
                    .put(signature(credentials, "holder", terms))
                    .flip());
            check(connection, credentials, "asker", terms);
        }
        return true;
    }

    private static byte[] nonce() {
        byte[] nonce = new byte[NONCE_BYTES];
        RANDOM.nextBytes(nonce);
        return nonce;
    }

    static String terms(InetSocketAddress asker, byte[] askers, InetSocketAddress holder, byte[] holders) {
        return describe(asker, askers) + " " + describe(holder, holders);
    }

    private static String describe(InetSocketAddress end, byte[] nonce) {
        HexFormat hex = HexFormat.of();
        return hex.formatHex(end.getAddress().getAddress()) + ":" + end.getPort() + ":" + hex.formatHex(nonce);
    }

    static byte[] signature(Credentials credentials, String role, String terms) {
        return credentials.sign(message(role, terms));
    }

    private static byte[] message(String role, String terms) {
        return ("objects " + role + " " + terms).getBytes(UTF_8);
    }

    private static void check(TimedConnection connection, Credentials credentials, String role, String terms)
            throws IOException {
        if (!credentials.isSignature(connection.read(SIGNATURE_BYTES).array(), message(role, terms))) {
            throw new ProtocolException("it does not have this cluster's credentials");
        }
    }
}
