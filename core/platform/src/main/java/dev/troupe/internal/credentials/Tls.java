package dev.troupe.internal.credentials;

import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;

/** Mutual TLS within one cluster. A peer is known by its authority and not by its host's name, which NAT may change. */
public final class Tls {
    /** The host name in every cluster's certificate. */
    public static final String NAME = "troupe";

    public static final String PROTOCOL = "TLSv1.3";
    public static final String CIPHER = "TLS_AES_128_GCM_SHA256";

    /** Gives that of the credentials as they are now. */
    private final Supplier<TlsContext> current;

    Tls(Supplier<TlsContext> current) {
        this.current = current;
    }

    /** Returns an engine that takes only a client with the cluster's certificate. */
    public SSLEngine server() {
        SSLEngine engine = restricted(current.get().context.createSSLEngine());
        engine.setUseClientMode(false);
        engine.setNeedClientAuth(true);
        return engine;
    }

    /** Returns an engine that asks for no certificate, for a port whose clients show a token. */
    public SSLEngine serverForAnyone() {
        SSLEngine engine = server();
        engine.setNeedClientAuth(false);
        return engine;
    }

    /** Returns an engine that takes only a server with the cluster's certificate. The address lets it resume a session. */
    public SSLEngine client(String host, int port) {
        SSLEngine engine = restricted(current.get().context.createSSLEngine(host, port));
        engine.setUseClientMode(true);
        return engine;
    }

    public SSLSocketFactory sockets() {
        return current.get().context.getSocketFactory();
    }

    /** Secures a connection. Each end takes only a peer with the cluster's certificate. */
    public SSLSocket secure(Socket connected, boolean asClient) throws IOException {
        SSLSocket socket = (SSLSocket) sockets().createSocket(connected, NAME, connected.getPort(), true);
        socket.setUseClientMode(asClient);
        socket.setNeedClientAuth(true);
        socket.setEnabledProtocols(new String[] {PROTOCOL});
        socket.setEnabledCipherSuites(new String[] {CIPHER});
        return socket;
    }

    private static SSLEngine restricted(SSLEngine engine) {
        engine.setEnabledProtocols(new String[] {PROTOCOL});
        engine.setEnabledCipherSuites(new String[] {CIPHER});
        return engine;
    }

    /** Returns whether a connection has failed because the peer's certificate is from another authority. */
    public static boolean metAStranger(@Nullable Throwable failure) {
        return failure != null && (failure instanceof CertificateException || metAStranger(failure.getCause()));
    }

    /** Throws unless the key, the certificate and the authority belong together. */
    public void check() throws GeneralSecurityException {
        current.get().check();
    }
}
