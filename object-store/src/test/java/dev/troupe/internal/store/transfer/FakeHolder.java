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
        byte[] hello = connection.getInputStream().readNBytes(Greeting.HELLO_BYTES);
        byte[] nonce = new byte[Greeting.NONCE_BYTES];
        String terms = Greeting.terms(
                (InetSocketAddress) connection.getRemoteSocketAddress(),
                Arrays.copyOfRange(hello, hello.length - Greeting.NONCE_BYTES, hello.length),
                (InetSocketAddress) connection.getLocalSocketAddress(),
                nonce);
        DataOutputStream out = new DataOutputStream(connection.getOutputStream());
        out.writeByte(Protocol.GREETED);
        out.writeLong(0);
        out.write(nonce);
        out.write(Greeting.signature(credentials, "holder", terms));
        connection.getInputStream().readNBytes(Greeting.SIGNATURE_BYTES + Protocol.REQUEST_BYTES);
    }
}
