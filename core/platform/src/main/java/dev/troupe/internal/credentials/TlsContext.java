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
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedKeyManager;
import org.jspecify.annotations.Nullable;

/** The JDK's TLS, set up for one keyring. Sessions are resumed only within it, so none outlasts the keys that began it. */
final class TlsContext {
    /** The JDK would keep 20,480 for a day, among them several for each node that has gone. */
    private static final int SESSIONS_KEPT = 16;

    final SSLContext context;
    private final X509Certificate certificate;
    private final X509Certificate issuer;
    private final PrivateKey key;

    TlsContext(Keyring keyring) throws GeneralSecurityException, IOException {
        certificate = decode(keyring.shown().certificate);
        issuer = decode(keyring.shown().authority);
        key = KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(keyring.shown().key));
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        for (KeySet keys : keyring.trusted()) {
            trusted.setCertificateEntry("authority" + trusted.size(), decode(keys.authority));
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        context = SSLContext.getInstance(Tls.PROTOCOL);
        context.init(new KeyManager[] {new OneKey()}, trust.getTrustManagers(), null);
        context.getClientSessionContext().setSessionCacheSize(SESSIONS_KEPT);
        context.getServerSessionContext().setSessionCacheSize(SESSIONS_KEPT);
    }

    private static X509Certificate decode(byte[] bytes) throws CertificateException {
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(bytes));
    }

    /** Throws unless the key, the certificate and the authority belong together. */
    void check() throws GeneralSecurityException {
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
            return List.of(keyTypes).contains(key.getAlgorithm()) ? Tls.NAME : null;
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
            return new String[] {Tls.NAME};
        }

        @Override
        public String[] getServerAliases(String keyType, Principal[] issuers) {
            return new String[] {Tls.NAME};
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
