package dev.troupe.internal.store.transfer;

import dev.troupe.internal.credentials.Credentials;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;

/** A holder's side of the greeting on loopback, for tests that then answer as they like. */
public final class FakeHolder {
    private FakeHolder() {}

    public static void greet(Socket connection, Credentials credentials) throws IOException {
        byte[] hello = connection.getInputStream().readNBytes(Handshake.HELLO_BYTES);
        byte[] nonce = new byte[Handshake.NONCE_BYTES];
        String terms = Handshake.terms(
                (InetSocketAddress) connection.getRemoteSocketAddress(),
                Arrays.copyOfRange(hello, hello.length - Handshake.NONCE_BYTES, hello.length),
                (InetSocketAddress) connection.getLocalSocketAddress(),
                nonce);
        DataOutputStream out = new DataOutputStream(connection.getOutputStream());
        out.writeByte(TransferProtocol.GREETED);
        out.writeLong(0);
        out.write(nonce);
        out.write(Handshake.signature(credentials, "holder", terms));
        connection.getInputStream().readNBytes(Handshake.SIGNATURE_BYTES + TransferProtocol.REQUEST_BYTES);
    }
}
