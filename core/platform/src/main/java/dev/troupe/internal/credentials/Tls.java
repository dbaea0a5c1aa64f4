package dev.troupe.internal.credentials;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.Principal;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** Mutual TLS within one cluster. A peer is known by its authority and not by its host's name, which NAT may change. */
public final class Tls {
    /** The host name in every cluster's certificate. */
    public static final String NAME = "troupe";

    public static final String PROTOCOL = "TLSv1.3";
    public static final String CIPHER = "TLS_AES_128_GCM_SHA256";

    /** The JDK would keep 20,480 for a day, among them several for each node that has gone. */
    private static final int SESSIONS_KEPT = 16;

    private final SSLContext context;
    private final X509Certificate certificate;
    private final X509Certificate issuer;
    private final PrivateKey key;

    Tls(byte[] member, byte[] authority, byte[] encodedKey) throws GeneralSecurityException, IOException {
        certificate = decode(member);
        issuer = decode(authority);
        key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(encodedKey));
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        trusted.setCertificateEntry("authority", issuer);
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        context = SSLContext.getInstance(PROTOCOL);
        context.init(new KeyManager[] {new OneKey()}, trust.getTrustManagers(), null);
        context.getClientSessionContext().setSessionCacheSize(SESSIONS_KEPT);
        context.getServerSessionContext().setSessionCacheSize(SESSIONS_KEPT);
    }

    private static X509Certificate decode(byte[] bytes) throws CertificateException {
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(bytes));
    }

    /** Returns an engine that takes only a client with the cluster's certificate. */
    public SSLEngine server() {
        SSLEngine engine = restricted(context.createSSLEngine());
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
        SSLEngine engine = restricted(context.createSSLEngine(host, port));
        engine.setUseClientMode(true);
        return engine;
    }

    public SSLSocketFactory sockets() {
        return context.getSocketFactory();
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
        Signature signer = Signature.getInstance("SHA256withECDSA");
        signer.initSign(key);
        byte[] signature = signer.sign();
        signer.initVerify(certificate.getPublicKey());
        if (!signer.verify(signature)) {
            throw new SignatureException("the key is not the certificate's");
        }
        certificate.verify(issuer.getPublicKey());
    }

    /** A key store would encrypt the key only to decrypt it again, and take a tenth of a second for it. */
    private final class OneKey extends X509ExtendedKeyManager {
        @Override
        public @Nullable String chooseClientAlias(
                String[] keyTypes, Principal @Nullable [] issuers, @Nullable Socket socket) {
            return List.of(keyTypes).contains(key.getAlgorithm()) ? NAME : null;
        }

        @Override
        public @Nullable String chooseServerAlias(
                String keyType, Principal @Nullable [] issuers, @Nullable Socket socket) {
            return chooseClientAlias(new String[] {keyType}, issuers, socket);
        }

        @Override
        public @Nullable String chooseEngineClientAlias(String[] keyTypes, Principal[] issuers, SSLEngine engine) {
            return chooseClientAlias(keyTypes, issuers, null);
        }

        @Override
        public @Nullable String chooseEngineServerAlias(String keyType, Principal[] issuers, SSLEngine engine) {
            return chooseServerAlias(keyType, issuers, null);
        }

        @Override
        public String[] getClientAliases(String keyType, Principal[] issuers) {
            return new String[] {NAME};
        }

        @Override
        public String[] getServerAliases(String keyType, Principal[] issuers) {
            return new String[] {NAME};
        }

        @Override
        public X509Certificate[] getCertificateChain(String alias) {
            return new X509Certificate[] {certificate};
        }

        @Override
        public PrivateKey getPrivateKey(String alias) {
            return key;
        }
    }
}
